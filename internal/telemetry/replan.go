package telemetry

// Replan corrects the count of a sweep's runs, which tuning settles only on the way.
func (s *Server) Replan(runs int) {
	if s != nil {
		s.update(func() { s.sweep.planned = runs })
	}
}
