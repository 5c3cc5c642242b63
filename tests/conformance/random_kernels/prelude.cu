typedef signed char i8;
typedef unsigned char u8;
typedef short i16;
typedef unsigned short u16;
typedef int i32;
typedef unsigned u32;
typedef long long i64;
typedef unsigned long long u64;
typedef float f32;

struct Record { i32 a; u8 b, c; i16 d[3]; };

__constant__ u8 table_u8[24] = {3, 1, 4, 1, 5, 9, 2, 6, 53, 58, 97, 93, 238, 46, 26, 43, 38, 32};
__device__ const i32 table_i32[24] = {2, -7, 1, 8, 28, 18, -284, 5, 9, 0, 45, 235, 3, 60, 2, 87};

__device__ Record stir(Record r, u32 x) { r.d[x % 3] ^= r.b; r.a ^= x; return r; }

__device__ u64 through_shared(u32 mask, u64 *mailbox, int tid, u64 value, int flip) {
  mailbox[tid] = value;
  __syncwarp(mask);
  if (mask >> (tid % 32 ^ flip) & 1) value = mailbox[tid ^ flip];
  __syncwarp(mask);
  return value;
}
