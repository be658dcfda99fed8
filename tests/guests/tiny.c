typedef unsigned long u64;
typedef unsigned char u8;
static u64 a[8192];
static u8 b[20000];
#ifndef N
#define N 1500
#endif
void
_start(void)
{
    asm volatile(
        ".option push\n.option norelax\nla gp,__global_pointer$\n.option pop");
    u64 x = 88172645463325252UL, s = 0;
    for (int i = 0; i < N; i++) {
        x ^= x << 13;
        x ^= x >> 7;
        x ^= x << 17;
        switch (x >> 61) {
        case 0:
        case 1:
            s += ((volatile u64 *)a)[x % 8192];
            break;
        case 2:
        case 3:
            ((volatile u64 *)a)[x % 8192] = s + i;
            break;
        case 4:
            ((volatile u64 *)a)[(i & 1) * 1024] = i;
            ((volatile u64 *)a)[(i & 1) * 1024 + 2048] = i;
            break;
        case 5:
            ((volatile u8 *)b)[i * 13 % 20000]++;
            break;
        default:
            for (int j = 0; j < (x & 7); j++)
                s += ((volatile u64 *)a)[(i * 8 + j * 8) % 8192];
        }
    }
    register long a0 asm("a0") = 0, a7 asm("a7") = 93;
    asm volatile("ecall" ::"r"(a0), "r"(a7), "r"(s));
}
