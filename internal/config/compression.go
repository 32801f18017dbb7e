package config

// Compression is the compression section.
type Compression struct {
	Name          string  `later:"true" default:"none" short:"true" builtin:"none,top-k,random-k,qsgd,sign" doc:"How updates are encoded."`
	Fraction      float64 `default:"0.1" range:"(0,1]" when:"compression.name=top-k,random-k" doc:"Share of the values that are sent."`
	Bits          int     `default:"4" range:"[2,32]" when:"compression.name=qsgd" doc:"Bits for each value, its sign included."`
	ErrorFeedback bool    `when:"feedback" doc:"Adds what was left out to the server's next update. Default: true, but false for qsgd."`
	Options       Options `when:"compression.name=custom" doc:"Settings of your own compressor."`
}

// Enabled reports whether anything is compressed.
func (c Compression) Enabled() bool { return c.Name != "none" }

func (c *Config) resolveCompression(found *conflicts) {
	c.requireChoice(found, "compression.name", "top-k", "fraction", "bits", "error_feedback", "options")
	if !c.IsSet("compression.error_feedback") {
		c.Compression.ErrorFeedback = c.Compression.Name != "qsgd"
	}
}
