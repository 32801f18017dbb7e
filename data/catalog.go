package data

import (
	"strings"

	"github.com/starling-fl/starling/data/internal/cache"
)

// catalog lists the published sets. Checksums are of the unpacked files, since
// mirrors and distributions compress them afresh. docs/data.md gives the sources.
var catalog = []*published{
	{
		Set: cache.Set{
			Name:      "mnist",
			Addresses: []string{"https://ossci-datasets.s3.amazonaws.com/mnist/", "https://storage.googleapis.com/cvdf-datasets/mnist/"},
			Files: idxFiles(
				"ba891046e6505d7aadcbbe25680a0738ad16aec93bde7f9b65e87a2fc25776db",
				"65a50cbbf4e906d70832878ad85ccda5333a97f0f4c3dd2ef09a8a9eef7101c5",
				"0fa7898d509279e482958e8ce81c8e77db3f2f8254e26661ceb7762c4d494ce7",
				"ff7bcfd416de33731a308c3f266cc351222c34898ecbeaf847f06e48f7ec33f2"),
			Inner: []string{"MNIST", "raw"},
		},
		about:   "70,000 handwritten digits, 28x28 (LeCun, Cortes and Burges)",
		classes: numbered(10),
		read:    readMNISTLayout,
	},
	{
		Set: cache.Set{
			Name: "fashion-mnist",
			Addresses: []string{
				"https://raw.githubusercontent.com/zalandoresearch/fashion-mnist/master/data/fashion/",
				"http://fashion-mnist.s3-website.eu-central-1.amazonaws.com/",
			},
			Files: idxFiles(
				"c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888",
				"bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9",
				"5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b",
				"0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34"),
			Inner: []string{"FashionMNIST", "fashion-mnist", "raw"},
		},
		about:   "70,000 pictures of clothes, 28x28 (Xiao, Rasul and Vollgraf)",
		classes: []string{"T-shirt/top", "Trouser", "Pullover", "Dress", "Coat", "Sandal", "Shirt", "Sneaker", "Bag", "Ankle boot"},
		read:    readMNISTLayout,
	},
	{
		Set: cache.Set{
			Name:      "cifar10",
			Addresses: cifarAddresses,
			Archive:   "cifar-10-binary.tar.gz",
			Files: []cache.File{
				{Name: "data_batch_1.bin", Size: 30_730_000, SHA256: "cee916563c9f80d84e3cc88e17fdc0941787f1244f00a67874d45b261883ada5"},
				{Name: "data_batch_2.bin", Size: 30_730_000, SHA256: "a591ca11fa1708a91ee40f54b3da4784ccd871ecf2137de63f51ada8b3fa57ed"},
				{Name: "data_batch_3.bin", Size: 30_730_000, SHA256: "bbe8596564c0f86427f876058170b84dac6670ddf06d79402899d93ceea26f67"},
				{Name: "data_batch_4.bin", Size: 30_730_000, SHA256: "014e562d6e23c72197cc727519169a60359f5eccd8945ad5a09d710285ff4e48"},
				{Name: "data_batch_5.bin", Size: 30_730_000, SHA256: "755304fc0b379caeae8c14f0dac912fbc7d6cd469eb67a1029a08a39453a9add"},
				{Name: "test_batch.bin", Size: 30_730_000, SHA256: "8e2eb146ae340b09e24670f29cabc6326dba54da8789dab6768acf480273f65b"},
			},
			Inner: []string{"cifar-10-binary", "cifar-10-batches-py", "cifar-10-batches-bin"},
		},
		about:   "60,000 colour pictures in 10 classes, 32x32 (Krizhevsky, Nair and Hinton)",
		classes: strings.Fields("airplane automobile bird cat deer dog frog horse ship truck"),
		read: cifar{
			labelBytes: 1,
			train:      []string{"data_batch_1.bin", "data_batch_2.bin", "data_batch_3.bin", "data_batch_4.bin", "data_batch_5.bin"},
			test:       "test_batch.bin",
		}.read,
	},
	{
		Set: cache.Set{
			Name:      "cifar100",
			Addresses: cifarAddresses,
			Archive:   "cifar-100-binary.tar.gz",
			Files: []cache.File{
				{Name: "train.bin", Size: 153_700_000, SHA256: "f31298fc616915fa142368359df1c4ca2ae984d6915ca468b998a5ec6aeebf29"},
				{Name: "test.bin", Size: 30_740_000, SHA256: "d8b1e6b7b3bee4020055f0699b111f60b1af1e262aeb93a0b659061746f8224a"},
			},
			Inner: []string{"cifar-100-python", "cifar-100-binary", "cifar-100-binary"},
		},
		about: "60,000 colour pictures in 100 classes, 32x32 (Krizhevsky, Nair and Hinton)",
		classes: strings.Fields(`
			apple aquarium_fish baby bear beaver bed bee beetle bicycle bottle
			bowl boy bridge bus butterfly camel can castle caterpillar cattle
			chair chimpanzee clock cloud cockroach couch crab crocodile cup dinosaur
			dolphin elephant flatfish forest fox girl hamster house kangaroo keyboard
			lamp lawn_mower leopard lion lizard lobster man maple_tree motorcycle mountain
			mouse mushroom oak_tree orange orchid otter palm_tree pear pickup_truck pine_tree
			plain plate poppy porcupine possum rabbit raccoon ray road rocket
			rose sea seal shark shrew skunk skyscraper snail snake spider
			squirrel streetcar sunflower sweet_pepper table tank telephone television tiger tractor
			train trout tulip turtle wardrobe whale willow_tree wolf woman worm`),
		read: cifar{labelBytes: 2, train: []string{"train.bin"}, test: "test.bin"}.read,
	},
}

var cifarAddresses = []string{"https://www.cs.toronto.edu/~kriz/"}

func idxFiles(trainImages, trainLabels, testImages, testLabels string) []cache.File {
	return []cache.File{
		{Name: "train" + idxImages, Size: 47_040_016, SHA256: trainImages},
		{Name: "train" + idxLabels, Size: 60_008, SHA256: trainLabels},
		{Name: "t10k" + idxImages, Size: 7_840_016, SHA256: testImages},
		{Name: "t10k" + idxLabels, Size: 10_008, SHA256: testLabels},
	}
}
