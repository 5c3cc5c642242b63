// Written by scripts/fit_math.py. Change that, not this.
#pragma once

#define __LW_PI PICK(0x1.921fb6p+1f, 0x1.921fb54442d18p+1)
#define __LW_PI_LO PICK(-0x1.777a5cp-24f, 0x1.1a62633145c07p-53)
#define __LW_PI_LOWER PICK(-0x1.ee59dap-49f, -0x1.f1976b7ed8fbcp-109)
#define __LW_INV_PI PICK(0x1.45f306p-2f, 0x1.45f306dc9c883p-2)
#define __LW_SQRT_PI PICK(0x1.c5bf8ap+0f, 0x1.c5bf891b4ef6bp+0)
#define __LW_SQRT2 PICK(0x1.6a09e6p+0f, 0x1.6a09e667f3bcdp+0)
#define __LW_SQRT2_LO PICK(0x1.9fcef4p-26f, -0x1.bdd3413b26456p-54)
#define __LW_THIRD PICK(0x1.555556p-2f, 0x1.5555555555555p-2)
#define __LW_THIRD_LO PICK(-0x1.555556p-27f, 0x1.5555555555555p-56)
#define __LW_LN2 PICK(0x1.62e43p-1f, 0x1.62e42fefa39efp-1)
#define __LW_LN2_LO PICK(-0x1.05c61p-29f, 0x1.abc9e3b39803fp-56)
#define __LW_LN10 PICK(0x1.26bb1cp+1f, 0x1.26bb1bbb55516p+1)
#define __LW_LN10_LO PICK(-0x1.12aabap-25f, -0x1.f48ad494ea3e9p-53)
#define __LW_LOG2_E PICK(0x1.715476p+0f, 0x1.71547652b82fep+0)
#define __LW_LOG2_E_LO PICK(0x1.4ae0cp-26f, 0x1.777d0ffda0d24p-56)
#define __LW_LOG2_10 PICK(0x1.a934fp+1f, 0x1.a934f0979a371p+1)
#define __LW_LOG10_E PICK(0x1.bcb7b2p-2f, 0x1.bcb7b1526e50ep-2)
#define __LW_LOG10_E_LO PICK(-0x1.5b235ep-27f, 0x1.95355baaafad3p-57)
#define __LW_LOG10_2 PICK(0x1.344136p-2f, 0x1.34413509f79ffp-2)
#define __LW_LOG10_2_LO PICK(-0x1.ec10cp-27f, -0x1.9dc1da994fd21p-59)

// exp(x) = 1 + x + x^2 p(x), within 2^-28.2
FUNCTION float __lw_exp_poly(float x) {
    float p = 0x1.6a5414p-10f;
    p = __builtin_elementwise_fma(p, x, 0x1.123988p-7f);
    p = __builtin_elementwise_fma(p, x, 0x1.5558aap-5f);
    p = __builtin_elementwise_fma(p, x, 0x1.555492p-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.fffffcp-2f);
    return p;
}

// exp(x) = 1 + x + x^2 p(x), within 2^-57.9
FUNCTION double __lw_exp_poly(double x) {
    double p = 0x1.ad9be027d116ep-26;
    double q = 0x1.28ae16086f674p-22, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.71df1344d2c75p-19);
    q = __builtin_elementwise_fma(q, z, 0x1.a01999468d3c1p-16);
    p = __builtin_elementwise_fma(p, z, 0x1.a01a01327da6bp-13);
    q = __builtin_elementwise_fma(q, z, 0x1.6c16c1847e86fp-10);
    p = __builtin_elementwise_fma(p, z, 0x1.111111112637fp-7);
    q = __builtin_elementwise_fma(q, z, 0x1.55555555506a5p-5);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.55555555555p-3);
    p = __builtin_elementwise_fma(p, x, 0x1.000000000000ap-1);
    return p;
}

// 2^x = 1 + x p(x), within 2^-27.9
FUNCTION float __lw_exp2_poly(float x) {
    float p = 0x1.3eb2ap-13f;
    p = __builtin_elementwise_fma(p, x, 0x1.5f0b86p-10f);
    p = __builtin_elementwise_fma(p, x, 0x1.3b320ap-7f);
    p = __builtin_elementwise_fma(p, x, 0x1.c6af76p-5f);
    p = __builtin_elementwise_fma(p, x, 0x1.ebfbd6p-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.62e43p-1f);
    return p;
}

// 2^x = 1 + x p(x), within 2^-57.4
FUNCTION double __lw_exp2_poly(double x) {
    double p = 0x1.e955a2087cbe8p-32;
    double q = 0x1.e61af3c963142p-28, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.b525354055847p-24);
    q = __builtin_elementwise_fma(q, z, 0x1.62bfc7d7dc1fep-20);
    p = __builtin_elementwise_fma(p, z, 0x1.ffcbfc5e6d97fp-17);
    q = __builtin_elementwise_fma(q, z, 0x1.4309130ebe98ap-13);
    p = __builtin_elementwise_fma(p, z, 0x1.5d87fe78a000ap-10);
    q = __builtin_elementwise_fma(q, z, 0x1.3b2ab6fba01b2p-7);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.c6b08d704a127p-5);
    p = __builtin_elementwise_fma(p, x, 0x1.ebfbdff82c5a4p-3);
    p = __builtin_elementwise_fma(p, x, 0x1.62e42fefa39efp-1);
    return p;
}

// 2^x = 1 + x p(x), within 2^-23.3
FUNCTION float __lw_exp2_fast_poly(float x) {
    float p = 0x1.5bf8c4p-10f;
    p = __builtin_elementwise_fma(p, x, 0x1.3cea66p-7f);
    p = __builtin_elementwise_fma(p, x, 0x1.c6b6a2p-5f);
    p = __builtin_elementwise_fma(p, x, 0x1.ebf9bcp-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.62e42ap-1f);
    return p;
}

// expm1(x) = x + x^2 p(x), within 2^-26.1
FUNCTION float __lw_expm1_poly(float x) {
    float p = 0x1.6b7372p-10f;
    p = __builtin_elementwise_fma(p, x, 0x1.12279ep-7f);
    p = __builtin_elementwise_fma(p, x, 0x1.555716p-5f);
    p = __builtin_elementwise_fma(p, x, 0x1.5554bp-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.fffffep-2f);
    return p;
}

// expm1(x) = x + x^2 p(x), within 2^-61.5
FUNCTION double __lw_expm1_poly(double x) {
    double p = 0x1.1f1a2616ee1abp-29;
    double q = 0x1.af5f2f48a2aabp-26, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.27e51342b614ap-22);
    q = __builtin_elementwise_fma(q, z, 0x1.71ddf80de5ab1p-19);
    p = __builtin_elementwise_fma(p, z, 0x1.a01a018e0bd62p-16);
    q = __builtin_elementwise_fma(q, z, 0x1.a01a01b003fe9p-13);
    p = __builtin_elementwise_fma(p, z, 0x1.6c16c16c1ab04p-10);
    q = __builtin_elementwise_fma(q, z, 0x1.111111110f654p-7);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.555555555554dp-5);
    p = __builtin_elementwise_fma(p, x, 0x1.5555555555559p-3);
    p = __builtin_elementwise_fma(p, x, 0x1p-1);
    return p;
}

// sinh(x) = x + x^3 p(x^2), within 2^-34.1
FUNCTION float __lw_sinh_poly(float x) {
    float p = 0x1.a293c8p-13f;
    p = __builtin_elementwise_fma(p, x, 0x1.110fep-7f);
    p = __builtin_elementwise_fma(p, x, 0x1.555556p-3f);
    return p;
}

// sinh(x) = x + x^3 p(x^2), within 2^-61.7
FUNCTION double __lw_sinh_poly(double x) {
    double p = 0x1.af5f39dc2b0fcp-26;
    p = __builtin_elementwise_fma(p, x, 0x1.71ddf80863a04p-19);
    p = __builtin_elementwise_fma(p, x, 0x1.a01a01b005d09p-13);
    p = __builtin_elementwise_fma(p, x, 0x1.111111110f651p-7);
    p = __builtin_elementwise_fma(p, x, 0x1.5555555555559p-3);
    return p;
}

// cosh(x) = 1 + x^2 p(x^2), within 2^-33.2
FUNCTION float __lw_cosh_poly(float x) {
    float p = 0x1.6d5152p-10f;
    p = __builtin_elementwise_fma(p, x, 0x1.5554e4p-5f);
    p = __builtin_elementwise_fma(p, x, 0x1p-1f);
    return p;
}

// cosh(x) = 1 + x^2 p(x^2), within 2^-58.0
FUNCTION double __lw_cosh_poly(double x) {
    double p = 0x1.28af83097102ap-22;
    p = __builtin_elementwise_fma(p, x, 0x1.a01997855b6d5p-16);
    p = __builtin_elementwise_fma(p, x, 0x1.6c16c18540c5fp-10);
    p = __builtin_elementwise_fma(p, x, 0x1.555555555025ep-5);
    p = __builtin_elementwise_fma(p, x, 0x1.000000000000bp-1);
    return p;
}

// x_coth(x) = 1 + x^2 p(x^2), within 2^-28.7
FUNCTION float __lw_x_coth_poly(float x) {
    float p = -0x1.6aa3c6p-6f;
    p = __builtin_elementwise_fma(p, x, 0x1.55551ep-2f);
    return p;
}

// log1p(x) = x + x^2 p(x), within 2^-27.8
FUNCTION float __lw_log_poly(float x) {
    float p = -0x1.384304p-4f;
    float q = 0x1.086166p-3f, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.0f40b2p-3f);
    q = __builtin_elementwise_fma(q, z, 0x1.226e12p-3f);
    p = __builtin_elementwise_fma(p, z, -0x1.5425b4p-3f);
    q = __builtin_elementwise_fma(q, z, 0x1.99a418p-3f);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.000432p-2f);
    p = __builtin_elementwise_fma(p, x, 0x1.55555p-2f);
    p = __builtin_elementwise_fma(p, x, -0x1.fffff8p-2f);
    return p;
}

// atanh(x) = x + x^3 p(x^2), within 2^-35.0
FUNCTION float __lw_atanh_poly(float x) {
    float p = 0x1.ec3a34p-4f;
    p = __builtin_elementwise_fma(p, x, 0x1.23f0f4p-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.999bd6p-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.555554p-2f);
    return p;
}

// atanh(x) = x + x^3 p(x^2), within 2^-59.5
FUNCTION double __lw_atanh_poly(double x) {
    double p = 0x1.2f04109fe42bep-4;
    p = __builtin_elementwise_fma(p, x, 0x1.39a1e3f3844ep-4);
    p = __builtin_elementwise_fma(p, x, 0x1.74663cf97e6ddp-4);
    p = __builtin_elementwise_fma(p, x, 0x1.c71c5214b4759p-4);
    p = __builtin_elementwise_fma(p, x, 0x1.24924941e0491p-3);
    p = __builtin_elementwise_fma(p, x, 0x1.999999997ff2ep-3);
    p = __builtin_elementwise_fma(p, x, 0x1.5555555555592p-2);
    return p;
}

// atanh(x) = x + x^3/3 + x^5 p(x^2), within 2^-66.3
FUNCTION double __lw_atanh_rest_poly(double x) {
    double p = 0x1.0e43215f827bap-4;
    p = __builtin_elementwise_fma(p, x, 0x1.0f7fdfc75d08fp-4);
    p = __builtin_elementwise_fma(p, x, 0x1.3b1eec58246c1p-4);
    p = __builtin_elementwise_fma(p, x, 0x1.745ce9e256c01p-4);
    p = __builtin_elementwise_fma(p, x, 0x1.c71c722d67958p-4);
    p = __builtin_elementwise_fma(p, x, 0x1.2492492457d5fp-3);
    p = __builtin_elementwise_fma(p, x, 0x1.9999999999b3p-3);
    return p;
}

// sin(x) = x + x^3 p(x^2), within 2^-27.2
FUNCTION float __lw_sin_poly(float x) {
    float p = 0x1.5db32p-19f;
    p = __builtin_elementwise_fma(p, x, -0x1.9f6fbcp-13f);
    p = __builtin_elementwise_fma(p, x, 0x1.110ed6p-7f);
    p = __builtin_elementwise_fma(p, x, -0x1.55554cp-3f);
    return p;
}

// sin(x) = x + x^3 p(x^2), within 2^-61.5
FUNCTION double __lw_sin_poly(double x) {
    double p = 0x1.882468e297e2dp-49;
    p = __builtin_elementwise_fma(p, x, -0x1.ae4304d1b5f1dp-41);
    p = __builtin_elementwise_fma(p, x, 0x1.6123cb3f88ebp-33);
    p = __builtin_elementwise_fma(p, x, -0x1.ae6454ce067e6p-26);
    p = __builtin_elementwise_fma(p, x, 0x1.71de3a5294751p-19);
    p = __builtin_elementwise_fma(p, x, -0x1.a01a01a014c01p-13);
    p = __builtin_elementwise_fma(p, x, 0x1.11111111110c7p-7);
    p = __builtin_elementwise_fma(p, x, -0x1.5555555555555p-3);
    return p;
}

// sin_near(x) = x + x^3 p(x^2), within 2^-27.8
FUNCTION float __lw_sin_near_poly(float x) {
    float p = -0x1.99214ap-13f;
    p = __builtin_elementwise_fma(p, x, 0x1.1106dp-7f);
    p = __builtin_elementwise_fma(p, x, -0x1.555544p-3f);
    return p;
}

// sin_near(x) = x + x^3 p(x^2), within 2^-57.8
FUNCTION double __lw_sin_near_poly(double x) {
    double p = 0x1.5d8146cf10983p-33;
    p = __builtin_elementwise_fma(p, x, -0x1.ae5e2935841fdp-26);
    p = __builtin_elementwise_fma(p, x, 0x1.71de3529d5341p-19);
    p = __builtin_elementwise_fma(p, x, -0x1.a01a019bb7a19p-13);
    p = __builtin_elementwise_fma(p, x, 0x1.111111110f5a6p-7);
    p = __builtin_elementwise_fma(p, x, -0x1.5555555555547p-3);
    return p;
}

// cos(x) = 1 + x^2 p(x^2), within 2^-32.8
FUNCTION float __lw_cos_poly(float x) {
    float p = 0x1.99e146p-16f;
    p = __builtin_elementwise_fma(p, x, -0x1.6c0c1ap-10f);
    p = __builtin_elementwise_fma(p, x, 0x1.55554ap-5f);
    p = __builtin_elementwise_fma(p, x, -0x1p-1f);
    return p;
}

// cos(x) = 1 + x^2 p(x^2), within 2^-63.6
FUNCTION double __lw_cos_poly(double x) {
    double p = -0x1.8f907a6773c7dp-37;
    p = __builtin_elementwise_fma(p, x, 0x1.1ee9b05625554p-29);
    p = __builtin_elementwise_fma(p, x, -0x1.27e4f7afc764dp-22);
    p = __builtin_elementwise_fma(p, x, 0x1.a01a019c307bap-16);
    p = __builtin_elementwise_fma(p, x, -0x1.6c16c16c14c15p-10);
    p = __builtin_elementwise_fma(p, x, 0x1.5555555555549p-5);
    p = __builtin_elementwise_fma(p, x, -0x1p-1);
    return p;
}

// x_cot(x) = 1 + x^2 p(x^2), within 2^-27.2
FUNCTION float __lw_x_cot_poly(float x) {
    float p = -0x1.046b1ap-12f;
    p = __builtin_elementwise_fma(p, x, -0x1.12bedcp-9f);
    p = __builtin_elementwise_fma(p, x, -0x1.6c28f8p-6f);
    p = __builtin_elementwise_fma(p, x, -0x1.555542p-2f);
    return p;
}

// x_cot(x) = 1 + x^2 p(x^2), within 2^-57.0
FUNCTION double __lw_x_cot_poly(double x) {
    double p = -0x1.ac6efffa73c28p-29;
    double q = -0x1.6896a7840be51p-26, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.d8da622da1632p-23);
    q = __builtin_elementwise_fma(q, z, -0x1.2271eb2d3ad0cp-19);
    p = __builtin_elementwise_fma(p, z, -0x1.66a972e5b53fdp-16);
    q = __builtin_elementwise_fma(q, z, -0x1.bbd776860043bp-13);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.1566abc41dd56p-9);
    p = __builtin_elementwise_fma(p, x, -0x1.6c16c16c10be4p-6);
    p = __builtin_elementwise_fma(p, x, -0x1.555555555556ep-2);
    return p;
}

// sin(pi x) = x (PI + p(x^2)), within 2^-28.1
FUNCTION float __lw_sinpi_poly(float x) {
    float p = -0x1.2da1e2p-1f;
    p = __builtin_elementwise_fma(p, x, 0x1.465eecp+1f);
    p = __builtin_elementwise_fma(p, x, -0x1.4abbbap+2f);
    p = __builtin_elementwise_fma(p, x, -0x1.a32bd4p-24f);
    return p;
}

// sin(pi x) = x (PI + p(x^2)), within 2^-58.0
FUNCTION double __lw_sinpi_poly(double x) {
    double p = 0x1.e3f0ea7cdc9bfp-12;
    p = __builtin_elementwise_fma(p, x, -0x1.e3006a25ea612p-8);
    p = __builtin_elementwise_fma(p, x, 0x1.50782fd1f52f3p-4);
    p = __builtin_elementwise_fma(p, x, -0x1.32d2cce2ddc1dp-1);
    p = __builtin_elementwise_fma(p, x, 0x1.466bc67758789p+1);
    p = __builtin_elementwise_fma(p, x, -0x1.4abbce625be41p+2);
    p = __builtin_elementwise_fma(p, x, 0x1.02644dcdc2c37p-53);
    return p;
}

// sin(pi x) = x (PI + p(x^2)), within 2^-60.9
FUNCTION double __lw_sinpi_wide_poly(double x) {
    double p = 0x1.9ce7bf7a5a44dp-21;
    double q = -0x1.6f77c29f46671p-16, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.e8f352d5f694dp-12);
    q = __builtin_elementwise_fma(q, z, -0x1.e3074db2432a1p-8);
    p = __builtin_elementwise_fma(p, z, 0x1.50783484c1759p-4);
    q = __builtin_elementwise_fma(q, z, -0x1.32d2cce6268e6p-1);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.466bc6775aa52p+1);
    p = __builtin_elementwise_fma(p, x, -0x1.4abbce625be52p+2);
    p = __builtin_elementwise_fma(p, x, 0x1.18855f028340ap-53);
    return p;
}

// cospi(x) = 1 + x^2 p(x^2), within 2^-30.9
FUNCTION float __lw_cospi_poly(float x) {
    float p = 0x1.d62278p-3f;
    p = __builtin_elementwise_fma(p, x, -0x1.55b68cp+0f);
    p = __builtin_elementwise_fma(p, x, 0x1.03c1b6p+2f);
    p = __builtin_elementwise_fma(p, x, -0x1.3bd3ccp+2f);
    return p;
}

// cospi(x) = 1 + x^2 p(x^2), within 2^-61.2
FUNCTION double __lw_cospi_poly(double x) {
    double p = -0x1.b15c6db4d5a0cp-14;
    p = __builtin_elementwise_fma(p, x, 0x1.f9c877f6c7d07p-10);
    p = __builtin_elementwise_fma(p, x, -0x1.a6d1e6f919cb3p-6);
    p = __builtin_elementwise_fma(p, x, 0x1.e1f5067b5418dp-3);
    p = __builtin_elementwise_fma(p, x, -0x1.55d3c7e3c301ap+0);
    p = __builtin_elementwise_fma(p, x, 0x1.03c1f081b5a66p+2);
    p = __builtin_elementwise_fma(p, x, -0x1.3bd3cc9be45dep+2);
    return p;
}

// atan(x) = x + x^3 p(x^2), within 2^-25.8
FUNCTION float __lw_atan_poly(float x) {
    float p = 0x1.7ec704p-9f;
    p = __builtin_elementwise_fma(p, x, -0x1.0c262ap-6f);
    p = __builtin_elementwise_fma(p, x, 0x1.61f8bcp-5f);
    p = __builtin_elementwise_fma(p, x, -0x1.355464p-4f);
    p = __builtin_elementwise_fma(p, x, 0x1.b4dffep-4f);
    p = __builtin_elementwise_fma(p, x, -0x1.230ab2p-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.9978eep-3f);
    p = __builtin_elementwise_fma(p, x, -0x1.5554dcp-2f);
    return p;
}

// atan(x) = x + x^3 p(x^2), within 2^-57.6
FUNCTION double __lw_atan_poly(double x) {
    double p = 0x1.bbf55cccb88ccp-17;
    double q = -0x1.3f3b2712dd1f9p-13, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.b4006b7552a7bp-11);
    q = __builtin_elementwise_fma(q, z, -0x1.7a3d9ac2cae01p-9);
    p = __builtin_elementwise_fma(p, z, 0x1.d7bd0f37d0762p-8);
    q = __builtin_elementwise_fma(q, z, -0x1.c79292d0f0ccbp-7);
    p = __builtin_elementwise_fma(p, z, 0x1.683e443169b8ep-6);
    q = __builtin_elementwise_fma(q, z, -0x1.e9fb4394622b6p-6);
    p = __builtin_elementwise_fma(p, z, 0x1.2c2ebf1689592p-5);
    q = __builtin_elementwise_fma(q, z, -0x1.59a42fa4eff88p-5);
    p = __builtin_elementwise_fma(p, z, 0x1.82daea2d5c2e4p-5);
    q = __builtin_elementwise_fma(q, z, -0x1.ae5e783b05024p-5);
    p = __builtin_elementwise_fma(p, z, 0x1.e1bba7a67aa2fp-5);
    q = __builtin_elementwise_fma(q, z, -0x1.110e5141333ccp-4);
    p = __builtin_elementwise_fma(p, z, 0x1.3b13669d4f907p-4);
    q = __builtin_elementwise_fma(q, z, -0x1.745d11aeb7011p-4);
    p = __builtin_elementwise_fma(p, z, 0x1.c71c717fd2e61p-4);
    q = __builtin_elementwise_fma(q, z, -0x1.249249237f642p-3);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.99999999955b6p-3);
    p = __builtin_elementwise_fma(p, x, -0x1.5555555555526p-2);
    return p;
}

// atan_near(x) = x + x^3 p(x^2), within 2^-59.4
FUNCTION double __lw_atan_near_poly(double x) {
    double p = -0x1.2558bee04bb83p-6;
    double q = 0x1.37cdeeda19f6cp-5, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.9ccfd92ac5a2cp-5);
    q = __builtin_elementwise_fma(q, z, 0x1.df0eb0745427dp-5);
    p = __builtin_elementwise_fma(p, z, -0x1.10ebae667b04ep-4);
    q = __builtin_elementwise_fma(q, z, 0x1.3b1118526643dp-4);
    p = __builtin_elementwise_fma(p, z, -0x1.745cf8d27eaefp-4);
    q = __builtin_elementwise_fma(q, z, 0x1.c71c70e5c70bbp-4);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.24924922acd9dp-3);
    p = __builtin_elementwise_fma(p, x, 0x1.999999999585fp-3);
    p = __builtin_elementwise_fma(p, x, -0x1.555555555553dp-2);
    return p;
}

// asin(x) = x + x^3 p(x^2), within 2^-27.6
FUNCTION float __lw_asin_poly(float x) {
    float p = 0x1.5959d6p-5f;
    p = __builtin_elementwise_fma(p, x, 0x1.8c4134p-6f);
    p = __builtin_elementwise_fma(p, x, 0x1.747b74p-5f);
    p = __builtin_elementwise_fma(p, x, 0x1.330206p-4f);
    p = __builtin_elementwise_fma(p, x, 0x1.5555c8p-3f);
    return p;
}

// asin(x) = x + x^3 p(x^2), within 2^-55.9
FUNCTION double __lw_asin_poly(double x) {
    double p = 0x1.056d545415d4ap-5;
    double q = -0x1.09d2e1feee54ep-6, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.3ff47d3f41b2dp-6);
    q = __builtin_elementwise_fma(q, z, 0x1.abcf9c98ff87ap-8);
    p = __builtin_elementwise_fma(p, z, 0x1.8ec2f5759e623p-7);
    q = __builtin_elementwise_fma(q, z, 0x1.c6fdc2b87cb82p-7);
    p = __builtin_elementwise_fma(p, z, 0x1.1c6be199a2c4ep-6);
    q = __builtin_elementwise_fma(q, z, 0x1.6e89f440e1b41p-6);
    p = __builtin_elementwise_fma(p, z, 0x1.f1c72c38f3f76p-6);
    q = __builtin_elementwise_fma(q, z, 0x1.6db6db427a61p-5);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.333333336e80ep-4);
    p = __builtin_elementwise_fma(p, x, 0x1.555555555539p-3);
    return p;
}

// erf(x) = x + x p(x^2), within 2^-29.3
FUNCTION float __lw_erf_poly(float x) {
    float p = 0x1.4916f2p-14f;
    p = __builtin_elementwise_fma(p, x, -0x1.a3d7ecp-11f);
    p = __builtin_elementwise_fma(p, x, 0x1.54017p-8f);
    p = __builtin_elementwise_fma(p, x, -0x1.b7f88cp-6f);
    p = __builtin_elementwise_fma(p, x, 0x1.ce2cf2p-4f);
    p = __builtin_elementwise_fma(p, x, -0x1.81273ep-2f);
    p = __builtin_elementwise_fma(p, x, 0x1.06eba8p-3f);
    return p;
}

// erf(x) = x + x p(x^2), within 2^-56.0
FUNCTION double __lw_erf_poly(double x) {
    double p = -0x1.ab1438b48543fp-31;
    double q = 0x1.d6e35949dfbc9p-27, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.5bfe63281c3e1p-23);
    q = __builtin_elementwise_fma(q, z, 0x1.b97e4116a5044p-20);
    p = __builtin_elementwise_fma(p, z, -0x1.f4ca1ffef4ef9p-17);
    q = __builtin_elementwise_fma(q, z, 0x1.f9a2b7505f151p-14);
    p = __builtin_elementwise_fma(p, z, -0x1.c02db0146db67p-11);
    q = __builtin_elementwise_fma(q, z, 0x1.565bccf7e16c9p-8);
    p = __builtin_elementwise_fma(p, z, -0x1.b82ce311ee02fp-6);
    q = __builtin_elementwise_fma(q, z, 0x1.ce2f21a0408dp-4);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.812746b0379b2p-2);
    p = __builtin_elementwise_fma(p, x, 0x1.06eba8214db68p-3);
    return p;
}

// log2(erfc(x)) = p(x - 1), within 2^-27.2
FUNCTION float __lw_erf_far_poly(float x) {
    float p = 0x1.12695ep-12f;
    p = __builtin_elementwise_fma(p, x, -0x1.55ff04p-9f);
    p = __builtin_elementwise_fma(p, x, 0x1.d2506p-7f);
    p = __builtin_elementwise_fma(p, x, -0x1.ea4284p-5f);
    p = __builtin_elementwise_fma(p, x, -0x1.376416p+0f);
    p = __builtin_elementwise_fma(p, x, -0x1.e75318p+1f);
    p = __builtin_elementwise_fma(p, x, -0x1.558eaep+1f);
    return p;
}

// log2(erfc(x)) = p(x - 1), within 2^-56.7
FUNCTION double __lw_erf_far_poly(double x) {
    double p = 0x1.f2aeabdbd49a2p-40;
    double q = -0x1.a24ece0ad0dbfp-35, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.4493a9eb6577ap-31);
    q = __builtin_elementwise_fma(q, z, -0x1.33de25f8cde9fp-28);
    p = __builtin_elementwise_fma(p, z, 0x1.88fcfbb78ed57p-26);
    q = __builtin_elementwise_fma(q, z, -0x1.52849864c2eb1p-24);
    p = __builtin_elementwise_fma(p, z, 0x1.3e2e9e99de805p-23);
    q = __builtin_elementwise_fma(q, z, 0x1.a364671e64c5dp-23);
    p = __builtin_elementwise_fma(p, z, -0x1.8d4902ef893bp-19);
    q = __builtin_elementwise_fma(q, z, 0x1.d0d96fac3873ap-17);
    p = __builtin_elementwise_fma(p, z, -0x1.48a44d09930fp-15);
    q = __builtin_elementwise_fma(q, z, 0x1.3e00c89220482p-15);
    p = __builtin_elementwise_fma(p, z, 0x1.670423bc43a53p-12);
    q = __builtin_elementwise_fma(q, z, -0x1.7603eae6998e7p-9);
    p = __builtin_elementwise_fma(p, z, 0x1.da5764a930519p-7);
    q = __builtin_elementwise_fma(q, z, -0x1.eb3136890dda6p-5);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.37627e9b5c82cp+0);
    p = __builtin_elementwise_fma(p, x, -0x1.e75328fe78c4ap+1);
    p = __builtin_elementwise_fma(p, x, -0x1.558eada6637f3p+1);
    return p;
}

// (1 + 2x) erfcx(x) = 1 + 2t p(2t - 1), t = x / (x + 2), within 2^-25.6
FUNCTION float __lw_erfcx_poly(float x) {
    float p = 0x1.fa74bp-15f;
    float q = 0x1.a021b4p-14f, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.d66362p-12f);
    q = __builtin_elementwise_fma(q, z, -0x1.eedf68p-11f);
    p = __builtin_elementwise_fma(p, z, 0x1.1a1fc8p-9f);
    q = __builtin_elementwise_fma(q, z, 0x1.ac2fe4p-8f);
    p = __builtin_elementwise_fma(p, z, -0x1.dcb9eep-7f);
    q = __builtin_elementwise_fma(q, z, -0x1.44e974p-5f);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.a1332p-3f);
    p = __builtin_elementwise_fma(p, x, -0x1.7a9daep-2f);
    p = __builtin_elementwise_fma(p, x, 0x1.1ba03ap-2f);
    return p;
}

// (1 + 2x) erfcx(x) = 1 + 2t p(2t - 1), t = x / (x + 4), within 2^-56.0
FUNCTION double __lw_erfcx_poly(double x) {
    double p = -0x1.1dcd43ade0f45p-32;
    double q = 0x1.46a71d6e8b655p-30, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.0bd646c32008p-29);
    q = __builtin_elementwise_fma(q, z, -0x1.eaaa55714594fp-27);
    p = __builtin_elementwise_fma(p, z, -0x1.aa7a7f4df5121p-28);
    q = __builtin_elementwise_fma(q, z, 0x1.e337067ccbc2bp-24);
    p = __builtin_elementwise_fma(p, z, -0x1.2dc5288c26b9p-25);
    q = __builtin_elementwise_fma(q, z, -0x1.a5eedb0a2c498p-21);
    p = __builtin_elementwise_fma(p, z, 0x1.215c62b4b2fbfp-20);
    q = __builtin_elementwise_fma(q, z, 0x1.369ed96c82431p-18);
    p = __builtin_elementwise_fma(p, z, -0x1.09eae433c303dp-16);
    q = __builtin_elementwise_fma(q, z, -0x1.1ed10b6c45681p-17);
    p = __builtin_elementwise_fma(p, z, 0x1.4dcd5d27451b7p-13);
    q = __builtin_elementwise_fma(q, z, -0x1.77d65e13e99a1p-12);
    p = __builtin_elementwise_fma(p, z, -0x1.a2bed7cc29451p-12);
    q = __builtin_elementwise_fma(q, z, 0x1.63f2605f43d6fp-8);
    p = __builtin_elementwise_fma(p, z, -0x1.625ed09bb0956p-6);
    q = __builtin_elementwise_fma(q, z, 0x1.e1a95642ec41cp-5);
    p = __builtin_elementwise_fma(p, z, -0x1.00428c8fe24aap-3);
    q = __builtin_elementwise_fma(q, z, 0x1.c0398cb6f1d8fp-3);
    p = __builtin_elementwise_fma(p, z, -0x1.47938f4c732c8p-2);
    q = __builtin_elementwise_fma(q, z, 0x1.8d4ecb405c604p-2);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.7d8f1c452473ep-2);
    p = __builtin_elementwise_fma(p, x, 0x1.dd2c8b74febf6p-3);
    return p;
}

// erfinv(x) = x + x p(w - 2), w = -log(1 - x^2), within 2^-27.3
FUNCTION float __lw_erfinv_poly(float x) {
    float p = 0x1.5d6162p-31f;
    float q = -0x1.955b02p-27f, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.fba4ecp-25f);
    q = __builtin_elementwise_fma(q, z, 0x1.5b6fcap-22f);
    p = __builtin_elementwise_fma(p, z, -0x1.44a558p-18f);
    q = __builtin_elementwise_fma(q, z, 0x1.fa1206p-18f);
    p = __builtin_elementwise_fma(p, z, 0x1.c4bac8p-13f);
    q = __builtin_elementwise_fma(q, z, -0x1.bb9216p-10f);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.01f69ep-9f);
    p = __builtin_elementwise_fma(p, x, 0x1.ff8664p-3f);
    p = __builtin_elementwise_fma(p, x, 0x1.8244b4p-2f);
    return p;
}

// erfinv(x) = x + x p(w - 2), w = -log(1 - x^2), within 2^-56.3
FUNCTION double __lw_erfinv_poly(double x) {
    double p = -0x1.6948618f48fb6p-72;
    double q = 0x1.a9af6c3da1f42p-67, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.9313873f7302p-63);
    q = __builtin_elementwise_fma(q, z, 0x1.4dbad481d9ea7p-60);
    p = __builtin_elementwise_fma(p, z, 0x1.4eb47b773cb25p-61);
    q = __builtin_elementwise_fma(q, z, -0x1.167b142924f3ap-54);
    p = __builtin_elementwise_fma(p, z, 0x1.4c4bca8d8b0e7p-52);
    q = __builtin_elementwise_fma(q, z, 0x1.a5d2029b8a99fp-50);
    p = __builtin_elementwise_fma(p, z, -0x1.636ffc2eb3b97p-46);
    q = __builtin_elementwise_fma(q, z, 0x1.27601d28d92c9p-46);
    p = __builtin_elementwise_fma(p, z, 0x1.dc1bb3d1cee4cp-41);
    q = __builtin_elementwise_fma(q, z, -0x1.30a1f7415a036p-38);
    p = __builtin_elementwise_fma(p, z, -0x1.759501805964dp-36);
    q = __builtin_elementwise_fma(q, z, 0x1.432a2496849b5p-32);
    p = __builtin_elementwise_fma(p, z, -0x1.19d59c14c6457p-32);
    q = __builtin_elementwise_fma(q, z, -0x1.bb1acd244a0cdp-27);
    p = __builtin_elementwise_fma(p, z, 0x1.289ea20e82c45p-24);
    q = __builtin_elementwise_fma(q, z, 0x1.545098be589a3p-22);
    p = __builtin_elementwise_fma(p, z, -0x1.471ec4d74d5cfp-18);
    q = __builtin_elementwise_fma(q, z, 0x1.fcca0b2dbe4b2p-18);
    p = __builtin_elementwise_fma(p, z, 0x1.c4dab7c5ff1d7p-13);
    q = __builtin_elementwise_fma(q, z, -0x1.bb9627a1f12c5p-10);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.01f7f04aa41e7p-9);
    p = __builtin_elementwise_fma(p, x, 0x1.ff8666bb1460ep-3);
    p = __builtin_elementwise_fma(p, x, 0x1.8244b4540a1adp-2);
    return p;
}

// erfcinv(x) = p(v) / v, v = 1 / sqrt(-log(x)), within 2^-16.8
FUNCTION float __lw_erfcinv_poly(float x) {
    float p = 0x1.64dcf6p+1f;
    p = __builtin_elementwise_fma(p, x, -0x1.0b99eep+2f);
    p = __builtin_elementwise_fma(p, x, 0x1.7fe15p+1f);
    p = __builtin_elementwise_fma(p, x, -0x1.643dd2p+0f);
    p = __builtin_elementwise_fma(p, x, -0x1.2275e6p-5f);
    p = __builtin_elementwise_fma(p, x, 0x1.001c12p+0f);
    return p;
}

// erfcinv(x) = p(v) / v, v = 1 / sqrt(-log(x)), within 2^-23.1
FUNCTION double __lw_erfcinv_poly(double x) {
    double p = 0x1.a9853aa6bc97cp+8;
    double q = -0x1.c7b702dd99293p+9, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.ab0a3838912dcp+9);
    q = __builtin_elementwise_fma(q, z, -0x1.cebd54a49fac4p+8);
    p = __builtin_elementwise_fma(p, z, 0x1.44d3d338373e1p+7);
    q = __builtin_elementwise_fma(q, z, -0x1.40a5e91db5ab4p+5);
    p = __builtin_elementwise_fma(p, z, 0x1.043ee4cffa4ecp+3);
    q = __builtin_elementwise_fma(q, z, -0x1.d398b53f4849dp+0);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.0c5c0e3527885p-6);
    p = __builtin_elementwise_fma(p, x, 0x1.000724d7a8a32p+0);
    return p;
}

// I0(x) = (x/2)^0 (1 + x^2 p(x^2)), within 2^-59.5
FUNCTION double __lw_i0_near_poly(double x) {
    double p = 0x1.1b75170345be4p-110;
    double q = 0x1.119f00800de68p-101, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.f236efb652367p-92);
    q = __builtin_elementwise_fma(q, z, 0x1.40b261696f735p-82);
    p = __builtin_elementwise_fma(p, z, 0x1.69e437282f98fp-73);
    q = __builtin_elementwise_fma(q, z, 0x1.55ff80ec54e04p-64);
    p = __builtin_elementwise_fma(p, z, 0x1.0b3150110f687p-55);
    q = __builtin_elementwise_fma(q, z, 0x1.522a418f55acbp-47);
    p = __builtin_elementwise_fma(p, z, 0x1.522a4419a08d5p-39);
    q = __builtin_elementwise_fma(q, z, 0x1.02e85c0734d67p-31);
    p = __builtin_elementwise_fma(p, z, 0x1.23456789be2cbp-24);
    q = __builtin_elementwise_fma(q, z, 0x1.c71c71c71b4afp-18);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.c71c71c71c7b9p-12);
    p = __builtin_elementwise_fma(p, x, 0x1.ffffffffffffcp-7);
    p = __builtin_elementwise_fma(p, x, 0x1p-2);
    return p;
}

// I0(x) = exp(x) / sqrt(x) p(16/x - 1), within 2^-53.8
FUNCTION double __lw_i0_far_poly(double x) {
    double p = 0x1.8c17d449d55bdp-36;
    double q = -0x1.83d6724406a08p-35, z = x * x;
    p = __builtin_elementwise_fma(p, z, -0x1.6072bc23584a5p-33);
    q = __builtin_elementwise_fma(q, z, 0x1.853262d7c842cp-32);
    p = __builtin_elementwise_fma(p, z, 0x1.26940f8b62d88p-31);
    q = __builtin_elementwise_fma(q, z, -0x1.6e92d15d90fcp-30);
    p = __builtin_elementwise_fma(p, z, -0x1.43b82f14fdad8p-30);
    q = __builtin_elementwise_fma(q, z, 0x1.b59872e13f1cp-29);
    p = __builtin_elementwise_fma(p, z, 0x1.253a7bbb1fd5ap-29);
    q = __builtin_elementwise_fma(q, z, -0x1.796255a7ae442p-28);
    p = __builtin_elementwise_fma(p, z, -0x1.0d6c16c1845b1p-28);
    q = __builtin_elementwise_fma(q, z, 0x1.e90e188fbe609p-28);
    p = __builtin_elementwise_fma(p, z, 0x1.0a06251906277p-27);
    q = __builtin_elementwise_fma(q, z, -0x1.697fb4a7ac919p-28);
    p = __builtin_elementwise_fma(p, z, -0x1.cebb17c3ca289p-27);
    q = __builtin_elementwise_fma(q, z, -0x1.d2c1dfb0c850ep-28);
    p = __builtin_elementwise_fma(p, z, 0x1.03fab8f1a148cp-27);
    q = __builtin_elementwise_fma(q, z, 0x1.725a465aa80e9p-26);
    p = __builtin_elementwise_fma(p, z, 0x1.51cb40fb9f609p-25);
    q = __builtin_elementwise_fma(q, z, 0x1.7d0ddb90a4643p-24);
    p = __builtin_elementwise_fma(p, z, 0x1.3f49aeea390e1p-22);
    q = __builtin_elementwise_fma(q, z, 0x1.8e513bcf9aca2p-20);
    p = __builtin_elementwise_fma(p, z, 0x1.75e5ee6fc255dp-17);
    q = __builtin_elementwise_fma(q, z, 0x1.1daa72b5cc10ep-13);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.b87969bb93bcdp-9);
    p = __builtin_elementwise_fma(p, x, 0x1.9bd428ad249a5p-2);
    return p;
}

// I1(x) = (x/2)^1 (1 + x^2 p(x^2)), within 2^-61.3
FUNCTION double __lw_i1_near_poly(double x) {
    double p = 0x1.1778ef6a609bbp-114;
    double q = 0x1.274d6be50bdb4p-105, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.1c07d366bd49fp-95);
    q = __builtin_elementwise_fma(q, z, 0x1.8adacd3bbf225p-86);
    p = __builtin_elementwise_fma(p, z, 0x1.e27fdbc4fe483p-77);
    q = __builtin_elementwise_fma(q, z, 0x1.f1743bd6734f9p-68);
    p = __builtin_elementwise_fma(p, z, 0x1.ab820eb81ed5ap-59);
    q = __builtin_elementwise_fma(q, z, 0x1.2c9757490740fp-50);
    p = __builtin_elementwise_fma(p, z, 0x1.522a440f20bdcp-42);
    q = __builtin_elementwise_fma(q, z, 0x1.27e4fb7679e36p-34);
    p = __builtin_elementwise_fma(p, z, 0x1.845c8a0cf498ap-27);
    q = __builtin_elementwise_fma(q, z, 0x1.6c16c16c1634ep-20);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, 0x1.c71c71c71c773p-14);
    p = __builtin_elementwise_fma(p, x, 0x1.5555555555554p-8);
    p = __builtin_elementwise_fma(p, x, 0x1p-3);
    return p;
}

// I1(x) = exp(x) / sqrt(x) p(16/x - 1), within 2^-56.3
FUNCTION double __lw_i1_far_poly(double x) {
    double p = -0x1.9adec59d3f3d7p-36;
    double q = 0x1.5203f4acbd254p-34, z = x * x;
    p = __builtin_elementwise_fma(p, z, 0x1.5eef8b2a8647bp-33);
    q = __builtin_elementwise_fma(q, z, -0x1.31f1a1b0a363fp-31);
    p = __builtin_elementwise_fma(p, z, -0x1.1b352c7b71728p-31);
    q = __builtin_elementwise_fma(q, z, 0x1.03fb9c87e000cp-29);
    p = __builtin_elementwise_fma(p, z, 0x1.3028f96106e96p-30);
    q = __builtin_elementwise_fma(q, z, -0x1.19c4ad578454ep-28);
    p = __builtin_elementwise_fma(p, z, -0x1.13d044fe032cap-29);
    q = __builtin_elementwise_fma(q, z, 0x1.c0c7c59740b9cp-28);
    p = __builtin_elementwise_fma(p, z, 0x1.05230e611ab46p-28);
    q = __builtin_elementwise_fma(q, z, -0x1.153c8d4dcae92p-27);
    p = __builtin_elementwise_fma(p, z, -0x1.0c510b39ae846p-27);
    q = __builtin_elementwise_fma(q, z, 0x1.9fc8dd50d706p-28);
    p = __builtin_elementwise_fma(p, z, 0x1.e3edd8dbc92e8p-27);
    q = __builtin_elementwise_fma(q, z, 0x1.cd51a858fb18dp-28);
    p = __builtin_elementwise_fma(p, z, -0x1.21e97bdd83843p-27);
    q = __builtin_elementwise_fma(q, z, -0x1.917e7d7e0b33ep-26);
    p = __builtin_elementwise_fma(p, z, -0x1.72777520d3b01p-25);
    q = __builtin_elementwise_fma(q, z, -0x1.ad8dcde37f422p-24);
    p = __builtin_elementwise_fma(p, z, -0x1.761385230d2dbp-22);
    q = __builtin_elementwise_fma(q, z, -0x1.ec8e0ff6317f7p-20);
    p = __builtin_elementwise_fma(p, z, -0x1.f89c2304a9573p-17);
    q = __builtin_elementwise_fma(q, z, -0x1.cbc54df1efd6fp-13);
    p = __builtin_elementwise_fma(p, x, q);
    p = __builtin_elementwise_fma(p, x, -0x1.3f796198ee63ap-7);
    p = __builtin_elementwise_fma(p, x, 0x1.8ebe783a8403p-2);
    return p;
}
