"""The devices. Each package implements `interface` and knows nothing of the others."""
