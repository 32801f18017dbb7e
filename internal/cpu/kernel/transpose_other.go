//go:build !amd64 || purego

package kernel

func transposeVector(_, _ matrix, _, _ int) (doneRows, doneCols int) { return 0, 0 }
