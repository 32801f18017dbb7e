// Command sim runs federated and decentralized learning experiments. See sim --help.
package main

import (
	"github.com/starling-fl/starling"
	"github.com/starling-fl/starling/cli"
)

func main() { cli.Main(starling.NewRegistry()) }
