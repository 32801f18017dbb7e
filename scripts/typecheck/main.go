//go:build full

// Command typecheck checks the module's source for each system that it is given,
// such as windows/amd64. Building for one would take minutes.
package main

import (
	"log"
	"os"
	"strings"

	"golang.org/x/tools/go/packages"
)

func main() {
	for _, system := range os.Args[1:] {
		goos, goarch, _ := strings.Cut(system, "/")
		env := append(os.Environ(), "CGO_ENABLED=0", "GOOS="+goos, "GOARCH="+goarch)
		loaded, err := packages.Load(&packages.Config{Mode: packages.LoadAllSyntax, Env: env}, "./...")
		if err != nil {
			log.Fatal(err)
		}
		if packages.PrintErrors(loaded) > 0 {
			log.Fatalf("the source does not compile for %s", system)
		}
	}
}
