package kernel

func vectorPaths() []path { return nil }

func (p *product) vector() { p.twin() }

func (s *sweep) vector(sweepOp) { panic("kernel: no vector path") }
