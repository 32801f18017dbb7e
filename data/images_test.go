package data_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"path/filepath"
	"strings"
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
	wantRefusal(t, twoLevels("photos"), `the classes are "photos"`, "the inner folder")
	wantNote(t, load(t, twoLevels("north", "south")), `the classes are "north", "south", not the folders inside them ("cat", "dog")`)
}

func TestImagesBySite(t *testing.T) {
	for _, layout := range []string{"%[1]s/%[2]s/%[3]s", "%[2]s/%[1]s/%[3]s"} {
		files := map[string][]byte{}
		for i, place := range [][3]string{{"train", "east", "cat"}, {"train", "west", "cat"}, {"train", "east", "dog"}, {"test", "north", "dog"}} {
			files[fmt.Sprintf(layout, place[0], place[1], place[2])+"/1.png"] = grayPNG(1, byte(i))
		}
		src := imageFolder(t, files)
		src.Site = "folder"
		d := load(t, src)
		wantEqual(t, append(d.Train.Classes(), d.Test.Sites()...), []string{"cat", "dog", "east", "north", "west"})
		wantEqual(t, append(pixels(d.Train), pixels(d.Test)...), []byte{0, 1, 2, 3})
		wantEqual(t, append(labels(d.Train), labels(d.Test)...), []int{0, 0, 1, 1})
		wantEqual(t, []int{d.Train.Site(0), d.Train.Site(1), d.Train.Site(2), d.Test.Site(0)}, []int{0, 2, 0, 1})
		if src.Site = ""; strings.HasPrefix(layout, "%[1]s") {
			wantRefusal(t, src, `"north"`, "data.site: folder")
		}
	}
	src := imageFolder(t, map[string][]byte{"east/cat/1.png": grayPNG(1, 1), "west/dog/1.png": grayPNG(1, 2)})
	src.Site, src.Test.Path = "folder", imageFolder(t, map[string][]byte{"central/dog/1.png": grayPNG(1, 3)}).Path
	d := load(t, src)
	wantEqual(t, []string{d.Train.Sites()[d.Train.Site(1)], d.Test.Sites()[d.Test.Site(0)]}, []string{"west", "central"})
	wantEqual(t, d.Train.Sites(), d.Test.Sites())
	src.Test.Path = filepath.Join(src.Test.Path, "central")
	wantEqual(t, []int{load(t, src).Test.Site(0)}, []int{-1})
	src.Path = filepath.Join(src.Path, "east")
	wantRefusal(t, src, "must be a site")
}

// Pillow's resize((5, 7), Image.BILINEAR) made the second folder from the first.
func TestResizeAgreesWithPillow(t *testing.T) {
	given := data.Source{Name: "images", Path: "testdata/resize/given"}
	wantRefusal(t, given, "data.resize")
	given.Resize = data.Shape{Height: 7, Width: 5}
	if load(t, given).Digest != load(t, data.Source{Name: "images", Path: "testdata/resize/pillow"}).Digest {
		t.Error("the pixels differ")
	}
}

func TestPGMAndPPM(t *testing.T) {
	source := func(text string) data.Source {
		src := imageFolder(t, map[string][]byte{"a/1.pgm": []byte(text), "b/1.PPM": []byte(text)})
		src.Test.Path = src.Path
		return src
	}
	for text, want := range map[string][]byte{
		"P5\n2 1\n255\n\x0a\x20":                    {10, 32},
		"P5 2 1 255 \x20\x0d":                       {32, 13},
		"P5\r\n# made up\r\n2 1\r\n255\r\n\x0a\x07": {10, 7},
		"P5\n2 1\n65535\n\x80\x80\xff\xff":          {128, 255},
		"P2\n2# wide\n1\n15\n 1\n15":                {17, 255},
		"P3 1 1 1000 0 500 1000\n":                  {0, 128, 255},
		"P6\n1 1\n255\n#\x01\x02":                   {'#', 1, 2},
	} {
		wantEqual(t, pixels(load(t, source(text)).Train)[:len(want)], want)
	}
	for text, want := range map[string]string{
		"P5 2 1 255 x": "truncated", "P2 1 1 15 16": "above the 15", "P2 1 1 0 0": "header claims", "P5 99999 99999 255 ": "header claims", "P2 1 x": "where a number",
	} {
		wantRefusal(t, source(text), "1.pgm", want)
	}
}
