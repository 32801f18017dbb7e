//go:build !purego

#include "textflag.h"

// squareSumsPortable with a lane for each sum. It is written by hand, since ./gen knows only float32.
TEXT ·squareSumsAVX(SB), NOSPLIT, $0-32
	MOVQ   a+8(FP), SI
	MOVQ   b+16(FP), DI
	MOVQ   length+24(FP), CX
	XORQ   AX, AX
	VXORPD Y0, Y0, Y0

next:
	VCVTPS2PD (SI)(AX*4), Y1
	VCVTPS2PD (DI)(AX*4), Y2
	VSUBPD    Y2, Y1, Y1
	VMULPD    Y1, Y1, Y1
	VADDPD    Y1, Y0, Y0
	ADDQ      $4, AX
	CMPQ      AX, CX
	JLT       next

	MOVQ    sums+0(FP), AX
	VMOVUPD Y0, (AX)
	VZEROUPPER
	RET
