// Package trials tests clusters as whole sim processes. Inside package cluster,
// these tests would have all that imports it compiled a second time.
package trials
