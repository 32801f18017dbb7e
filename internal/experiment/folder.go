package experiment

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"

	"github.com/starling-fl/starling/internal/runfolder"
)

// Create makes the plan's run folder: dir or, if that is "", a new one under
// runs/ that is called after name.
func (p *Plan) Create(dir, name string) (*runfolder.Folder, error) {
	text, err := p.Config.YAML()
	if err != nil {
		return nil, err
	}
	columns := runfolder.Columns{
		Virtual: p.Config.Network.Enabled(), Validation: p.Data.Validation != nil,
		Measures: p.measures(), ServerMeasures: p.algorithm.Measures,
	}
	if local := p.localMeasures(); local != nil {
		columns.ServerMeasures = slices.Concat(columns.ServerMeasures, local[:2])
	}
	if p.hasAbsences() {
		columns.ServerMeasures = slices.Concat(columns.ServerMeasures, []string{runfolder.Away})
	}
	setup := p.setup()
	setup.Config = string(text)
	return runfolder.Create(dir, name, text, setup, columns)
}

// measures names the further columns of rounds.csv.
func (p *Plan) measures() []string {
	names := slices.Concat(p.algorithm.Measures, p.localMeasures(), p.faultMeasures())
	if p.Config.Privacy.Enabled() {
		names = append(names, epsilonMeasure)
	}
	return names
}

func (p *Plan) setup() runfolder.Setup {
	c, train, listed := p.Config, p.Data.Train, p.listedServers()
	s := runfolder.Setup{
		Task: c.Task(), Algorithm: c.Algorithm.Name, Model: c.Model.Name, DataDigest: p.Data.Digest, InputsDigest: p.inputs,
		Servers: p.servers(), Parameters: p.Model.Trainable(), Classes: train.Classes(),
		Adversaries: adversaries(c), UnusedSamples: p.UnusedSamples, Notes: p.Notes,
		Colour: p.algorithm.Colour, FixedWeights: p.algorithm.FixedWeights,
		TrainSamples: train.Len() - p.UnusedSamples - p.HeldOut(), TestSamples: sampled(p.Data.Test.Len(), c.Eval.Samples),
		TestSeeded: p.Data.TestSeeded,
	}
	if p.Data.Validation != nil {
		s.ValidationSamples = p.Data.Validation.Len()
	}
	for _, shard := range p.kit().Shards[:listed] {
		if !s.Task.HasClasses() {
			break
		}
		counts := make([]int, len(s.Classes))
		for _, sample := range shard {
			counts[train.Label(int(sample))]++
		}
		s.ClassCounts = append(s.ClassCounts, counts)
	}
	if names := p.ServerNames(); len(names) == p.servers() {
		s.Labels = names[:listed]
	}
	if p.Graph == nil {
		return s
	}
	s.Topology = c.Topology.Name
	for _, edge := range p.Graph.Edges() {
		if max(edge[0], edge[1]) < listed {
			s.Edges = append(s.Edges, edge)
		}
	}
	return s
}

// inputsDigest identifies the shards, the graph and the first weights, which
// may come from files or a user's code, and so change behind a config's back.
func (p *Plan) inputsDigest() string {
	hash := sha256.New()
	write := func(values []int32) {
		_ = binary.Write(hash, binary.LittleEndian, int32(len(values))) // a hash never fails
		_ = binary.Write(hash, binary.LittleEndian, values)
	}
	for _, shard := range slices.Concat(p.Shards, p.held) {
		write(shard)
	}
	if p.Graph != nil {
		for _, edge := range p.Graph.Edges() {
			write([]int32{int32(edge[0]), int32(edge[1])})
		}
		_ = binary.Write(hash, binary.LittleEndian, p.Graph.Weights())
	}
	if p.weights != nil {
		_ = p.Model.WriteValues(hash, p.weights)
	}
	if p.ONNX != nil {
		hash.Write(p.ONNX.Bytes())
	}
	return hex.EncodeToString(hash.Sum(nil))
}
