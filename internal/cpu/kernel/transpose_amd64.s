//go:build !purego

#include "textflag.h"

// HALVES loads four columns of one row into the low half of y, and of the row four below into the high half.
#define HALVES(upper, lower, x, y) \
	VMOVUPS     upper, x \
	VINSERTF128 $1, lower, y, y

// TURN transposes the 4x4 blocks in both halves of Y0 to Y3, and stores four rows at DI.
#define TURN \
	VUNPCKLPS Y1, Y0, Y4 \
	VUNPCKHPS Y1, Y0, Y5 \
	VUNPCKLPS Y3, Y2, Y6 \
	VUNPCKHPS Y3, Y2, Y7 \
	VUNPCKLPD Y6, Y4, Y0 \
	VUNPCKHPD Y6, Y4, Y1 \
	VUNPCKLPD Y7, Y5, Y2 \
	VUNPCKHPD Y7, Y5, Y3 \
	VMOVUPS   Y0, (DI) \
	VMOVUPS   Y1, (DI)(DX*1) \
	VMOVUPS   Y2, (DI)(DX*2) \
	VMOVUPS   Y3, (DI)(R9*1)

// func transposeEightRows(dst *float32, dstStride int, src *float32, srcStride, quads int)
TEXT ·transposeEightRows(SB), NOSPLIT, $0-40
	MOVQ dst+0(FP), DI
	MOVQ dstStride+8(FP), DX
	MOVQ src+16(FP), SI
	MOVQ srcStride+24(FP), BX
	MOVQ quads+32(FP), CX
	SHLQ $2, DX
	SHLQ $2, BX
	LEAQ (DX)(DX*2), R9
	LEAQ (BX)(BX*2), R8
	LEAQ (SI)(BX*4), AX

quad:
	HALVES((SI), (AX), X0, Y0)
	HALVES((SI)(BX*1), (AX)(BX*1), X1, Y1)
	HALVES((SI)(BX*2), (AX)(BX*2), X2, Y2)
	HALVES((SI)(R8*1), (AX)(R8*1), X3, Y3)
	TURN
	ADDQ $16, SI
	ADDQ $16, AX
	LEAQ (DI)(DX*4), DI
	DECQ CX
	JNZ  quad
	VZEROUPPER
	RET
