package config

import "io"

// Read is [Load] for text with no file. Its relative paths start from the working folder.
func Read(r io.Reader, sets []string, methods Methods) (*Config, error) {
	source, err := io.ReadAll(io.LimitReader(r, maxFileBytes+1))
	if err != nil {
		return nil, Invalid(err)
	}
	return Parse(source, "config", sets, methods)
}
