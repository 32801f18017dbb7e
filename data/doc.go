// Package data loads samples, with what to predict of each, and deals them out to servers.
//
// [Load] turns a [Source] into a [Dataset] of immutable [Set] values, which
// any number of goroutines may share. A [Partition] then gives each server
// the indices of its own training samples.
//
// The package never seeds itself, and its arithmetic gives the same bits on
// every CPU: the same files and the same random stream give the same samples
// in the same order. Input that could be read in two ways is an error, which
// names the config key, the file and the line.
package data
