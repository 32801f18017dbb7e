package config

import "github.com/starling-fl/starling/internal/task"

// Task is what the run learns.
func (c *Config) Task() task.Task {
	t, _ := task.Parse(c.Data.Task) // its oneof tag refuses an unknown one
	return t
}

// resolveTask gives text its task and model, and refuses what the task rules out.
func (c *Config) resolveTask(found *conflicts) {
	if c.Data.Name == "text" && !c.IsSet("data.task") {
		c.Data.Task = task.NextToken.String()
	}
	t := c.Task()
	switch {
	case c.IsSet("model.name"):
	case t == task.NextToken:
		c.Model.Name = "lstm"
	case t == task.Regression || c.Data.Name == "leaf" && len(c.Data.Shape) == 0:
		c.Model.Name = "mlp"
	}
	if _, possible := t.Target(c.Eval.Target); !possible {
		found.add("eval.target", "an accuracy is a fraction, at most 1, such as 0.9; got %v", c.Eval.Target)
	}
	if name := c.Partition.Name; !t.HasClasses() && (name == "class-skew" || name == "dirichlet" || name == "shards") {
		found.add("partition.name", "%s deals samples by class, and data.task: %s has no classes; choose iid, site or file", name, t)
	}
}
