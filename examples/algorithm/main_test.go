package main

import (
	"testing"

	"github.com/starling-fl/starling/actors/actorstest"
)

func TestFedExP(t *testing.T) {
	if err := actorstest.Check(fedExP{}); err != nil {
		t.Fatal(err)
	}
}
