package experiment

import (
	"context"

	"github.com/starling-fl/starling/data"
	"github.com/starling-fl/starling/internal/config"
)

// TrainingSet loads the training samples for a model that is not known yet, so those that could be ids are.
func TrainingSet(ctx context.Context, c *config.Config, env Env) (*data.Set, error) {
	set, err := loadData(ctx, c, env, true)
	if err != nil {
		return nil, config.Invalid(err)
	}
	return set.Train, nil
}
