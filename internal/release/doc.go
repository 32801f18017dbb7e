// Package release holds the tests that compare the tree with the last release,
// whose side is in testdata. See docs/compatibility.md.
package release
