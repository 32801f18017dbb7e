package data

import "io"

// Source says where data comes from and how to prepare it. Its fields are the
// keys of a config's data section.
type Source struct {
	// Name is one of [Names]. Default: mnist-mini. With Read, it is only a label.
	Name string
	// Path is the file or folder to read. A published set without one comes
	// from the user's cache, and is fetched if it is not there.
	Path string
	// Mirror is the address of a folder that serves a published set's files,
	// in place of its makers'.
	Mirror string
	// Read, if set, reads Path in a format of your own. Path may then be empty.
	Read Reader

	// Task is "classification", "regression" or "next-token". Default: the
	// first, or for text the last.
	Task string
	// IDs says that the model takes ids. Rows of whole numbers then reach it
	// as they are, as they always do under next-token.
	IDs bool
	// Length counts the characters in a sample of text. Default: 80.
	Length int

	// Label names the CSV column to predict. Default: the one called "label".
	Label string
	// Site names the table's column that gives each row's owner. It may also be
	// "sheet" for a workbook, or "folder" for images. In a folder of tables,
	// the default is each file's name.
	Site string
	// Impute is "median" to fill a CSV's gaps. Otherwise a gap is an error.
	Impute string
	// Drop names the CSV columns to leave out.
	Drop []string
	// Categorical names CSV columns to read as categories, exactly as they
	// are spelled, even if they look like numbers or identifiers.
	Categorical []string
	// Missing lists the cells that stand for a gap, as "-9", or for one column as "dose=0".
	Missing []string
	// TrimLabels has characters to take off the end of each label.
	TrimLabels string
	// NoHeader says that a table's first row is data. Its columns are then "1", "2", "3", ….
	NoHeader bool
	// Sheet chooses among a workbook's sheets.
	Sheet string
	// TestSites names the sites whose rows, all of them, are the test set.
	TestSites []string

	// Shape, if set, reads each row of a CSV or of a flat array as an image.
	Shape Shape
	// Resize, if set, has the Height and Width that a folder's images are brought to.
	Resize Shape
	// Test defaults to the data's own test split, or else a share of 0.2.
	Test Split
	// Validation defaults to none.
	Validation Split
	// Normalize gives each channel of the training data mean 0 and variance 1.
	Normalize bool

	// Progress receives news of downloads. It may be nil.
	Progress io.Writer
}

// Split is a file or folder in the source's format, or a seeded, stratified
// share of the training data. The zero value asks for the default.
type Split struct {
	Path  string
	Share float64
}

// Dataset is a loaded source. Its sets have the same shape, classes and sites.
type Dataset struct {
	// Validation is nil unless the source asked for it.
	Train, Test, Validation *Set
	// Digest identifies the contents of all three.
	Digest string
	// Seeded is true if a split was drawn, so that another stream gives other sets.
	Seeded bool
	// TestSeeded is true if the test set is such a split.
	TestSeeded bool
	// Inputs has an entry for each feature of a table, or each channel of
	// normalised images. It is nil if the samples were not scaled.
	Inputs []Input
	// Tokens has the character that each id stands for, if the data was text.
	Tokens []string
	// Notes tell the user what loading decided or found odd, a line each.
	Notes []string
}

// An Input says how to make one of a model's inputs from a new sample.
type Input struct {
	// Column is a table's column, and "" for a channel.
	Column string `json:"column,omitempty"`
	// With a Category, the value is 1 if the cell holds that, and otherwise 0.
	Category string `json:"category,omitempty"`
	// The model takes (value - Mean) * Factor.
	Mean   float32 `json:"mean"`
	Factor float32 `json:"factor"`
	// Fill is the value where the cell is a gap, or nil if gaps are not imputed.
	Fill *float32 `json:"fill,omitempty"`
}
