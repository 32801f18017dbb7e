package config

// Model is the model section.
type Model struct {
	Name    string  `default:"lenet" short:"true" builtin:"lenet,cnn,resnet20,resnet56,mlp" doc:"The network. For csv data the default is mlp."`
	Init    string  `default:"shared" oneof:"shared,independent" when:"apart" doc:"Whether all servers start from the same weights."`
	Weights string  `path:"file" doc:"First weights, from a safetensors file."`
	Hidden  []int   `default:"[128]" range:"[1,1000000]" when:"model.name=mlp" doc:"Widths of the hidden layers."`
	Options Options `when:"model.name=custom" doc:"Settings of your own model."`
}
