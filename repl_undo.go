package main

func (r *repl) undoSlashes() []slash { return nil }
