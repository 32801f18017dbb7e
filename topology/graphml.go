package topology

import (
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strings"

	"golang.org/x/text/encoding/htmlindex"
)

var (
	xmlStart = regexp.MustCompile(`^\s*<(\?xml|!--|!DOCTYPE|(\w+:)?graphml\b)`)
	// igraph and yEd make up such ids.
	madeUpID = regexp.MustCompile(`^n\d+$`)
)

// graphMLElement has what matters of a key, a node or an edge.
type graphMLElement struct {
	ID       string `xml:"id,attr"`
	Name     string `xml:"attr.name,attr"`
	For      string `xml:"for,attr"`
	Default  string `xml:"default"`
	Source   string `xml:"source,attr"`
	Target   string `xml:"target,attr"`
	Directed string `xml:"directed,attr"`
	Data     []struct {
		Key   string `xml:"key,attr"`
		Value string `xml:",chardata"`
	} `xml:"data"`
	Nested *struct{} `xml:"graph"`
}

type graphML struct {
	*listing
	decoder       *xml.Decoder
	keys          map[string]string // each key's name, in lower case
	defaultWeight string
	graphs        int
	directed      bool
	twoWay        []link
	names         map[string]string // by id, for the nodes that have one
}

func readGraphML(text string) (*listing, error) {
	g := graphML{listing: newListing("GraphML"), decoder: xml.NewDecoder(strings.NewReader(text)), keys: map[string]string{}, names: map[string]string{}}
	g.decoder.CharsetReader = func(charset string, input io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(charset), "utf") { // which is decoded already
			return input, nil
		}
		encoding, err := htmlindex.Get(charset)
		if err != nil {
			return nil, err
		}
		return encoding.NewDecoder().Reader(input), nil
	}
	for {
		token, err := g.decoder.Token()
		if start, ok := token.(xml.StartElement); ok {
			err = g.read(start)
		}
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, fmt.Errorf("as GraphML: %w", err)
		}
	}
	g.addReverses(g.twoWay)
	g.useNames()
	return g.listing, nil
}

func (g *graphML) read(start xml.StartElement) error {
	line, _ := g.decoder.InputPos()
	switch start.Name.Local {
	case "graphml":
		return nil
	case "graph":
		if g.graphs++; g.graphs > 1 {
			return fmt.Errorf("line %d starts a second graph; keep one to a file", line)
		}
		for _, attribute := range start.Attr {
			g.directed = g.directed || attribute.Name.Local == "edgedefault" && attribute.Value == "directed"
		}
		return nil
	case "hyperedge":
		return fmt.Errorf("line %d has a hyperedge; give each edge two ends", line)
	case "key", "node", "edge":
		var e graphMLElement
		if err := g.decoder.DecodeElement(&e, &start); err != nil {
			return err
		}
		return g.use(start.Name.Local, e, line)
	}
	return g.decoder.Skip()
}

func (g *graphML) use(kind string, e graphMLElement, line int) error {
	value := func(name string) string {
		for _, data := range e.Data {
			if cmp.Or(g.keys[data.Key], data.Key) == name {
				return strings.TrimSpace(data.Value)
			}
		}
		return ""
	}
	switch {
	case e.Nested != nil:
		return fmt.Errorf("line %d has a graph within a %s; ungroup it", line, kind)
	case kind == "key":
		if g.keys[e.ID] = strings.ToLower(e.Name); g.keys[e.ID] == "weight" && e.For != "node" && e.For != "graph" {
			g.defaultWeight = cmp.Or(strings.TrimSpace(e.Default), g.defaultWeight)
		}
	case kind == "node" && e.ID != "":
		g.declare(e.ID, line)
		if name := value("name"); name != "" && madeUpID.MatchString(e.ID) {
			g.names[e.ID] = name
		}
	case kind == "edge" && e.Source != "" && e.Target != "":
		g.add(e.Source, e.Target, line, weightOf(cmp.Or(value("weight"), g.defaultWeight)))
		if directed := weightOf(e.Directed); directed == 0 || directed != 1 && !g.directed {
			g.twoWay = append(g.twoWay, g.links[len(g.links)-1])
		}
	default:
		return fmt.Errorf("line %d: a node needs an id, and an edge a source and a target", line)
	}
	return nil
}

// useNames puts names in place of made-up ids, if every node has one of its own.
func (g *graphML) useNames() {
	names := make([]string, len(g.labels))
	for k, l := range g.labels {
		names[k] = g.names[l.text]
	}
	if places(names) != nil {
		for k, l := range g.labels {
			l.text = names[k]
		}
	}
}
