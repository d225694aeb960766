// solo view: how the model looks at an image.

package main

import (
	"context"
	"fmt"
)

func runView(p *proc, args []string) error {
	files, err := parseFlags(args, 1, maxImagesARound)
	if err != nil {
		return err
	}
	for _, file := range files {
		if !exists(p.abs(file)) {
			return badWords("there is no file %q", file)
		}
	}
	for _, file := range files {
		data, err := readFile(p.abs(file), maxImage)
		if err != nil {
			return withHint(err, "give an image of at most %s", byteSize(maxImage))
		}
		if err := showImage(context.Background(), p, file, data); err == errNoLink {
			return withHint(fmt.Errorf("solo view is for the model's commands: %w", err), "to show the model an image yourself, put @%s in a task", file)
		} else if err != nil {
			return err
		}
		fmt.Fprintf(p.stdout, "%s is attached below.\n", plain(file))
	}
	return nil
}
