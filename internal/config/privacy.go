package config

import "math"

// The values of privacy.unit.
const (
	PrivateSamples = "sample"
	PrivateServers = "server"
)

// Privacy is the privacy section.
type Privacy struct {
	Unit    string   `later:"true" default:"none" oneof:"none,sample,server" doc:"What is hidden: one sample, or all of one server's data."`
	Clip    float64  `range:"(0,)" when:"privacy.unit=sample,server" doc:"The greatest length of a sample's gradient, or of a server's update."`
	Noise   *float64 `range:"[0,)" when:"privacy.unit=sample,server" doc:"The noise's standard deviation, as a multiple of clip."`
	Epsilon float64  `later:"true" range:"(0,)" when:"privacy.unit=sample,server" doc:"In place of noise: the ε to have spent by the last round."`
	Delta   float64  `default:"1e-5" range:"(0,1)" when:"privacy.unit=sample,server" doc:"The δ at which ε is stated."`
}

// Enabled reports whether the run is private.
func (p Privacy) Enabled() bool { return p.Unit != "none" }

func (c *Config) checkPrivacy(found *conflicts) {
	c.requireChoice(found, "privacy.unit", "sample", "clip", "noise", "epsilon", "delta")
	p := c.Privacy
	if !p.Enabled() {
		return
	}
	if !c.IsSet("privacy.clip") {
		found.add("privacy.unit", "needs privacy.clip, the greatest length of what one %s adds", p.Unit)
	}
	switch noise, epsilon := c.IsSet("privacy.noise"), c.IsSet("privacy.epsilon"); {
	case noise && epsilon:
		found.add("privacy.epsilon", "takes the place of privacy.noise; keep one, and set the other to null")
	case !noise && !epsilon:
		found.add("privacy.unit", "needs privacy.noise, or privacy.epsilon to find the noise from")
	case p.Noise != nil && *p.Noise*p.Clip > math.MaxFloat32:
		found.add("privacy.noise", "times privacy.clip is too large for a float32")
	}
}
