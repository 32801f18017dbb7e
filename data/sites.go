package data

import (
	"maps"
	"slices"

	"github.com/starling-fl/starling/data/internal/table"
	"github.com/starling-fl/starling/internal/phrase"
)

// appendSite gives the set's next samples to a site, unless its name is "".
// The names may repeat until [parts.uniteSites].
func (s *Set) appendSite(name string, samples int) {
	if name == "" {
		return
	}
	if last := len(s.siteNames) - 1; last < 0 || s.siteNames[last] != name {
		s.siteNames = append(s.siteNames, name)
	}
	for range samples {
		s.sites = append(s.sites, int32(len(s.siteNames)-1))
	}
}

// uniteSites gives the splits that have sites one sorted list of them.
func (p *parts) uniteSites() {
	places := map[string]int32{}
	for _, s := range p.each {
		for _, name := range s.siteNames {
			places[name] = 0
		}
	}
	names := sortedNames(places)
	for role, s := range p.each {
		if s.sites == nil {
			if role == test && names != nil {
				p.note("the test samples have no sites, so there are no scores by site")
			}
			continue
		}
		sites := make([]int32, len(s.sites))
		for i, site := range s.sites {
			sites[i] = places[s.siteNames[site]]
		}
		s.siteNames, s.sites = names, sites
	}
}

// sortedNames lists the keys of places in order, and gives each its place.
func sortedNames(places map[string]int32) []string {
	names := slices.SortedFunc(maps.Keys(places), table.CompareNames)
	for i, name := range names {
		places[name] = int32(i)
	}
	return names
}

// findSite gives the place of a site that a user names, in any letter case, or -1.
func findSite(sites []string, name string) int {
	if site := slices.Index(sites, name); site >= 0 {
		return site
	}
	return slices.IndexFunc(sites, func(s string) bool { return phrase.Fold(s) == phrase.Fold(name) })
}
