package config

import "testing"

func TestHintsPreferTheSameSection(t *testing.T) {
	for source, wants := range map[string][]string{
		"train: {latency: 1s}":      {"train.latency: unknown key; choose from", "batch_size", "(another section has network.latency"},
		"eval: {alpha: 1}":          {"eval.alpha: unknown key; choose from every", "another section has partition.alpha"},
		"model: {learning_rate: 1}": {"another section has train.learning_rate"},
		"data: {flip: true}":        {`did you mean "data.augment.flip"?`},
		"train: {warm_up: 2}":       {`did you mean "train.schedule.warmup"?`},
		"partition: {class: 2}":     {`did you mean "classes"?`},
		"batch_sise: 2":             {`did you mean "train.batch_size"?`},
	} {
		_, err := Parse([]byte(source), "a.yaml", nil, nil)
		wantProblems(t, err, wants...)
	}
}
