// Images. "solo view" hands one to the agent that ran it, and the model sees it
// after the command's result.

package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"net/http"
	"slices"
)

const (
	maxImage        = 5 << 20 // the least that any provider takes
	maxImagesARound = 20
)

// imageURL returns data as a data URL, or "" if it is no image that models take.
func imageURL(data []byte) string {
	mediaType := http.DetectContentType(data)
	if !slices.Contains([]string{"image/png", "image/jpeg", "image/gif", "image/webp"}, mediaType) {
		return ""
	}
	return "data:" + mediaType + ";base64," + base64.StdEncoding.EncodeToString(data)
}

// showImage sends an image to the calling agent. It fails with errNoLink if there is none.
func showImage(ctx context.Context, p *proc, name string, data []byte) error {
	url := imageURL(data)
	if url == "" {
		return withHint(fmt.Errorf("%s is not a PNG, JPEG, GIF or WebP image", name), "convert it first")
	}
	if len(data) > maxImage {
		return withHint(overLimit(name, maxImage), "scale it down first")
	}
	_, err := callLink[struct{}](ctx, p, "view", url)
	return err
}
