package stats

// warnRuns passes on what the runs' summaries warn of.
func (s *Study) warnRuns() {
	const most = 10
	count := 0
	for _, r := range s.Runs {
		if r.Summary == nil {
			continue
		}
		for _, warning := range r.Summary.Warnings {
			switch count++; {
			case len(s.Runs) == 1:
				s.warnf("In this run, %.500s.", warning)
			case count <= most:
				s.warnf("In %s, %.500s.", s.RunLabel(r), warning)
			}
		}
	}
	if count > most && len(s.Runs) > 1 {
		s.warnf("The runs have %d more such warnings, each in its run's summary.json.", count-most)
	}
}
