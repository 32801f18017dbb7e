module example.com/starling-examples

go 1.26.0
