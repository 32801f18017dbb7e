package actors

import (
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/starling-fl/starling/internal/wire"
)

// These ask things of actors that rest after a round. No later round may have been allowed.

// Models fetches the model of each holder after a round, in order of actor, with
// test scores for the tested among them.
func (m *Monitor) Models(ctx context.Context, round int, tested []int, detail bool) ([]*wire.Model, error) {
	task := wire.Task_TEST
	if detail {
		task = wire.Task_TEST_IN_DETAIL
	}
	return m.fetch(ctx, round, task, m.exp.Holders(round), setOf(tested))
}

// ModelsInDetail is Models with detail, for a batch of the tested at a time. It
// passes each of those to take, in order of actor, which may then drop the detail.
func (m *Monitor) ModelsInDetail(ctx context.Context, round int, tested []int, batch int, take func(*wire.Model) error) ([]*wire.Model, error) {
	var all []*wire.Model
	isTested := setOf(tested)
	for holders := range slices.Chunk(m.exp.Holders(round), batch) {
		models, err := m.fetch(ctx, round, wire.Task_TEST_IN_DETAIL, holders, isTested)
		for _, model := range models {
			if id := int(model.GetActor()); err == nil && isTested[id] {
				err = m.blame(id, take(model))
			}
		}
		if err != nil {
			return nil, err
		}
		all = append(all, models...)
	}
	return all, nil
}

func (m *Monitor) fetch(ctx context.Context, round int, task wire.Task, holders []int, isTested map[int]bool) (_ []*wire.Model, err error) {
	var globalModel []float32
	if m.exp.algorithm.Personal != nil {
		if globalModel, err = m.Global(ctx, round); err != nil {
			return nil, err
		}
	}
	m.order(task, round, globalModel, slices.DeleteFunc(slices.Clone(holders), func(id int) bool { return !isTested[id] }))
	m.order(wire.Task_SHOW, round, globalModel, slices.DeleteFunc(slices.Clone(holders), func(id int) bool { return isTested[id] }))
	return m.models(ctx, round, holders, func(id int, model *wire.Model) error { return m.exp.checkModel(model, isTested[id]) })
}

// Global fetches the global model after a round, which is nil if there is none.
func (m *Monitor) Global(ctx context.Context, round int) ([]float32, error) {
	if m.exp.Wiring.Shape().Apart {
		return nil, nil
	}
	holder := m.exp.Wiring.holders(m.exp, round)
	m.order(wire.Task_SHOW, round, nil, holder)
	models, err := m.models(ctx, round, holder, func(_ int, model *wire.Model) error { return m.exp.checkModel(model, false) })
	if err != nil {
		return nil, err
	}
	return models[0].GetValues(), nil
}

// TestLocally has each server score its own model, or else the global one, on
// the samples that it holds out. The answers are in order, and hold no model.
func (m *Monitor) TestLocally(ctx context.Context, round int) ([]*wire.Model, error) {
	globalModel, err := m.Global(ctx, round)
	if err != nil {
		return nil, err
	}
	servers := span(0, m.exp.servers())
	m.order(wire.Task_TEST_LOCALLY, round, globalModel, servers)
	return m.models(ctx, round, servers, func(_ int, model *wire.Model) error {
		if !isDuration(model.GetSeconds()) || slices.ContainsFunc(model.GetLocal(), func(s *wire.Score) bool { return !possible(s) }) {
			return errors.New("malformed scores")
		}
		return nil
	})
}

func (m *Monitor) models(ctx context.Context, round int, from []int, check func(int, *wire.Model) error) (models []*wire.Model, err error) {
	err = collect(ctx, m, round, from, "model", func(id int, model *wire.Model) error {
		models = append(models, model)
		return m.blame(id, check(id, model))
	})
	slices.SortFunc(models, func(a, b *wire.Model) int { return cmp.Compare(a.GetActor(), b.GetActor()) })
	return models, err
}

// Save passes every actor's state after a round to write, which must be done with it when it returns.
func (m *Monitor) Save(ctx context.Context, round int, write func(*wire.State) error) error {
	for _, group := range m.exp.SaveOrder() {
		for batch := range slices.Chunk(group, max(1, bytesInFlight/(12*m.exp.Size))) {
			m.order(wire.Task_SAVE, round, nil, batch)
			err := collect(ctx, m, round, batch, "state", func(id int, state *wire.State) error {
				if err := m.exp.checkState(state); err != nil {
					return m.blame(id, err)
				}
				return write(state)
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}
