package data_test

import (
	"bytes"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"testing"

	"github.com/starling-fl/starling/data"
)

func grayPNG(width int, values ...byte) []byte {
	var out bytes.Buffer
	must(0, png.Encode(&out, &image.Gray{Pix: values, Stride: width, Rect: image.Rect(0, 0, width, len(values)/width)}))
	return out.Bytes()
}

func imageFolder(t *testing.T, files map[string][]byte) data.Source {
	dir := t.TempDir()
	for name, contents := range files {
		write(t, dir, name, contents)
	}
	return data.Source{Name: "images", Path: dir}
}

func TestImageFolderWithSplits(t *testing.T) {
	d := load(t, imageFolder(t, map[string][]byte{
		"Train/10/a.png":                    grayPNG(2, 50, 60),
		"Train/2/B.PNG":                     grayPNG(2, 30, 40),
		"Train/2/a.png":                     grayPNG(2, 10, 20),
		"Train/2/._a.png":                   []byte("resource fork"),
		"Train/2/Thumbs.db":                 nil,
		"Train/2/notes.txt":                 nil,
		"Train/2/.ipynb_checkpoints/a.png":  grayPNG(1, 1),
		"Train/.ipynb_checkpoints/copy.png": grayPNG(1, 1),
		"test/10/deeper/a.png":              grayPNG(2, 70, 80),
	}))
	wantEqual(t, d.Train.Classes(), []string{"2", "10"})
	wantEqual(t, pixels(d.Train), []byte{10, 20, 30, 40, 50, 60})
	wantEqual(t, labels(d.Train), []int{0, 0, 1})
	wantEqual(t, labels(d.Test), []int{1})
	wantNote(t, d, `folder: "2/notes.txt"`)
}

func TestOneColourImageMakesAllColour(t *testing.T) {
	red := image.NewRGBA(image.Rect(0, 0, 1, 1))
	draw.Draw(red, red.Rect, image.NewUniform(color.RGBA{R: 200, A: 255}), image.Point{}, draw.Src)
	var photo bytes.Buffer
	must(0, jpeg.Encode(&photo, red, &jpeg.Options{Quality: 100}))
	// Here "train" is a class.
	src := imageFolder(t, map[string][]byte{"bus/a.png": grayPNG(1, 7), "train/a.jpg": photo.Bytes()})
	src.Test.Path = src.Path
	d := load(t, src)
	wantEqual(t, d.Train.Classes(), []string{"bus", "train"})
	if got := pixels(d.Train); !bytes.Equal(got[:3], []byte{7, 7, 7}) || got[3] < 198 || got[4]+got[5] > 2 {
		t.Errorf("pixels %v", got)
	}
	wantNote(t, d, "the test set is the training set again")
}

func TestBadImageFolders(t *testing.T) {
	good := grayPNG(2, 1, 2)
	// A bitmap's header has no checksum, so it can claim 30,000 pixels a side.
	huge := append([]byte("BM\x00\x00\x00\x00\x00\x00\x00\x00\x36\x00\x00\x00\x28\x00\x00\x00\x30\x75\x00\x00\x30\x75\x00\x00\x01\x00\x18\x00"), make([]byte, 24)...)
	for _, c := range []struct {
		files map[string][]byte
		want  []string
	}{
		{map[string][]byte{"a/1.png": good, "b/2.png": grayPNG(1, 1, 2)}, []string{"2.png", "1 wide and 2 high", "1.png"}},
		{map[string][]byte{"a/1.png": good, "b/2.png": good[:len(good)-20]}, []string{"2.png", "cannot be read"}},
		{map[string][]byte{"a/1.bmp": huge}, []string{"1.bmp", "over the limit"}},
		{map[string][]byte{"a/1.png": good, "b/2.heic": nil}, []string{"b: has no image"}},
		{map[string][]byte{"1.png": good}, []string{"a folder for each class"}},
		{map[string][]byte{"train/a/1.png": good, "test/z/1.png": good}, []string{`test class "z"`}},
	} {
		wantRefusal(t, imageFolder(t, c.files), c.want...)
	}
}

func TestClassesALevelDownAreNotMissed(t *testing.T) {
	twoLevels := func(outer ...string) data.Source {
		files := map[string][]byte{}
		for _, name := range outer {
			for i, file := range []string{"cat/1.png", "cat/2.png", "dog/1.png", "dog/2.png"} {
				files[name+"/"+file] = grayPNG(1, byte(i))
			}
		}
		return imageFolder(t, files)
	}
	for _, names := range [][]string{{"seg_train", "seg_test"}, {"training_set", "test_set"}, {"TrainImages", "ValImages"}} {
		wantRefusal(t, twoLevels(names...), "look like splits", names[0]+" and data.test", names[1])
	}
	wantNote(t, load(t, twoLevels("north", "south")), `the classes are "north", "south", not the folders inside them ("cat", "dog")`)
}
