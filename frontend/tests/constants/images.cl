// RUN: compare-assertions -cl-std=CL2.0
_Static_assert(CLK_sRGB == 0x10BF && CLK_sRGBx == 0x10C0 && CLK_sRGBA == 0x10C1, "");
_Static_assert(CLK_sBGRA == 0x10C2 && CLK_ABGR == 0x10C3 && MAX_WORK_DIM == 3, "");
