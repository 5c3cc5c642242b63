"""Writes analysed functions out as LLVM IR for the CPU, with vectors wherever lanes differ."""
