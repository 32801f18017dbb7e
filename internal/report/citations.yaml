# What a paper calls each part, by config key and value, and what it cites for it.
# An algorithm's title and papers are in its own file, and those papers can be cited here too.
# An algorithm, defence, compressor or data set that is not listed is marked as needing a citation.
names:
  algorithm.defense:
    guard: {title: Starling's guard}
    median: {title: the coordinate-wise median, cite: [yin2018byzantine]}
    trimmed-mean: {title: the trimmed mean, cite: [yin2018byzantine]}
    krum: {title: Krum, cite: [blanchard2017machine]}
  compression.name:
    top-k: {title: top-k sparsification, cite: [stich2018sparsified]}
    random-k: {title: random-k sparsification, cite: [stich2018sparsified]}
    qsgd: {title: QSGD, cite: [alistarh2017qsgd]}
    sign: {title: scaled signs, cite: [karimireddy2019error]}
  compression.error_feedback:
    "true": {title: error feedback, cite: [karimireddy2019error]}
  privacy.unit:
    sample: {title: DP-SGD, cite: [abadi2016deep]}
    server: {title: DP-FedAvg, cite: [mcmahan2018learning]}
  data.name:
    mnist: {title: MNIST, cite: [lecun1998gradient]}
    mnist-mini: {title: a subset of MNIST, cite: [lecun1998gradient]}
    fashion-mnist: {title: Fashion-MNIST, cite: [xiao2017fashion]}
    cifar10: {title: CIFAR-10, cite: [krizhevsky2009learning]}
    cifar100: {title: CIFAR-100, cite: [krizhevsky2009learning]}
    leaf: {title: data in LEAF's format, cite: [caldas2018leaf]}
  partition.name:
    iid: {title: at random}
    class-skew: {title: by a few classes each}
    dirichlet: {title: in Dirichlet proportions of the classes, cite: [hsu2019measuring]}
    shards: {title: in shards sorted by class, cite: [mcmahan2017communication]}
    site: {title: by site}
    file: {title: by a fixed list}
  model.name:
    lenet: {title: LeNet, cite: [lecun1998gradient]}
    cnn: {title: a small convolutional network}
    mlp: {title: a multilayer perceptron}
    linear: {title: a linear map}
    resnet18: {title: ResNet-18, cite: [he2016deep]}
    resnet20: {title: ResNet-20, cite: [he2016deep]}
    resnet56: {title: ResNet-56, cite: [he2016deep]}
    lstm: {title: an LSTM, cite: [hochreiter1997long]}
    transformer: {title: a small Transformer, cite: [vaswani2017attention]}
    onnx: {title: a network read from an ONNX file}
  train.optimizer:
    sgd: {title: SGD}
    adam: {title: Adam, cite: [kingma2015adam]}
    adamw: {title: AdamW, cite: [loshchilov2019decoupled]}
  statistics:
    holm: {title: Holm's correction, cite: [holm1979simple]}
    accountant: {title: the Rényi accountant, cite: [mironov2019renyi, balle2020hypothesis]}

# Here and in package algorithms, those of ICML and AISTATS were checked against the publisher's records, chongder2025evaluation against its author's,
# and the rest against the reference lists of papers that cite them. Of dynaweight, only the title is known.
entries:
  abadi2016deep: |
    @inproceedings{abadi2016deep,
      author = {Abadi, Mart{\'i}n and Chu, Andy and Goodfellow, Ian and McMahan, H. Brendan and Mironov, Ilya and Talwar, Kunal and Zhang, Li},
      title = {Deep Learning with Differential Privacy},
      booktitle = {ACM SIGSAC Conference on Computer and Communications Security},
      pages = {308--318},
      year = {2016},
    }
  alistarh2017qsgd: |
    @inproceedings{alistarh2017qsgd,
      author = {Alistarh, Dan and Grubic, Demjan and Li, Jerry and Tomioka, Ryota and Vojnovic, Milan},
      title = {{QSGD}: Communication-Efficient {SGD} via Gradient Quantization and Encoding},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {30},
      year = {2017},
    }
  balle2020hypothesis: |
    @inproceedings{balle2020hypothesis,
      author = {Balle, Borja and Barthe, Gilles and Gaboardi, Marco and Hsu, Justin and Sato, Tetsuya},
      title = {Hypothesis Testing Interpretations and {R}{\'e}nyi Differential Privacy},
      booktitle = {International Conference on Artificial Intelligence and Statistics},
      pages = {2496--2506},
      year = {2020},
    }
  blanchard2017machine: |
    @inproceedings{blanchard2017machine,
      author = {Blanchard, Peva and El Mhamdi, El Mahdi and Guerraoui, Rachid and Stainer, Julien},
      title = {Machine Learning with Adversaries: {B}yzantine Tolerant Gradient Descent},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {30},
      year = {2017},
    }
  caldas2018leaf: |
    @article{caldas2018leaf,
      author = {Caldas, Sebastian and Duddu, Sai Meher Karthik and Wu, Peter and Li, Tian and Kone{\v{c}}n{\'y}, Jakub and McMahan, H. Brendan and Smith, Virginia and Talwalkar, Ameet},
      title = {{LEAF}: A Benchmark for Federated Settings},
      journal = {arXiv preprint arXiv:1812.01097},
      year = {2018},
    }
  he2016deep: |
    @inproceedings{he2016deep,
      author = {He, Kaiming and Zhang, Xiangyu and Ren, Shaoqing and Sun, Jian},
      title = {Deep Residual Learning for Image Recognition},
      booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
      pages = {770--778},
      year = {2016},
    }
  hochreiter1997long: |
    @article{hochreiter1997long,
      author = {Hochreiter, Sepp and Schmidhuber, J{\"u}rgen},
      title = {Long Short-Term Memory},
      journal = {Neural Computation},
      volume = {9},
      number = {8},
      pages = {1735--1780},
      year = {1997},
    }
  holm1979simple: |
    @article{holm1979simple,
      author = {Holm, Sture},
      title = {A Simple Sequentially Rejective Multiple Test Procedure},
      journal = {Scandinavian Journal of Statistics},
      volume = {6},
      number = {2},
      pages = {65--70},
      year = {1979},
    }
  karimireddy2019error: |
    @inproceedings{karimireddy2019error,
      author = {Karimireddy, Sai Praneeth and Rebjock, Quentin and Stich, Sebastian and Jaggi, Martin},
      title = {Error Feedback Fixes {SignSGD} and Other Gradient Compression Schemes},
      booktitle = {International Conference on Machine Learning},
      pages = {3252--3261},
      year = {2019},
    }
  kingma2015adam: |
    @inproceedings{kingma2015adam,
      author = {Kingma, Diederik P. and Ba, Jimmy},
      title = {Adam: A Method for Stochastic Optimization},
      booktitle = {International Conference on Learning Representations},
      year = {2015},
    }
  krizhevsky2009learning: |
    @techreport{krizhevsky2009learning,
      author = {Krizhevsky, Alex},
      title = {Learning Multiple Layers of Features from Tiny Images},
      institution = {University of Toronto},
      year = {2009},
    }
  lecun1998gradient: |
    @article{lecun1998gradient,
      author = {LeCun, Yann and Bottou, L{\'e}on and Bengio, Yoshua and Haffner, Patrick},
      title = {Gradient-Based Learning Applied to Document Recognition},
      journal = {Proceedings of the IEEE},
      volume = {86},
      number = {11},
      pages = {2278--2324},
      year = {1998},
    }
  loshchilov2019decoupled: |
    @inproceedings{loshchilov2019decoupled,
      author = {Loshchilov, Ilya and Hutter, Frank},
      title = {Decoupled Weight Decay Regularization},
      booktitle = {International Conference on Learning Representations},
      year = {2019},
    }
  mcmahan2018learning: |
    @inproceedings{mcmahan2018learning,
      author = {McMahan, H. Brendan and Ramage, Daniel and Talwar, Kunal and Zhang, Li},
      title = {Learning Differentially Private Recurrent Language Models},
      booktitle = {International Conference on Learning Representations},
      year = {2018},
    }
  mironov2019renyi: |
    @article{mironov2019renyi,
      author = {Mironov, Ilya and Talwar, Kunal and Zhang, Li},
      title = {R{\'e}nyi Differential Privacy of the Sampled {G}aussian Mechanism},
      journal = {arXiv preprint arXiv:1908.10530},
      year = {2019},
    }
  stich2018sparsified: |
    @inproceedings{stich2018sparsified,
      author = {Stich, Sebastian U. and Cordonnier, Jean-Baptiste and Jaggi, Martin},
      title = {Sparsified {SGD} with Memory},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {31},
      year = {2018},
    }
  vaswani2017attention: |
    @inproceedings{vaswani2017attention,
      author = {Vaswani, Ashish and Shazeer, Noam and Parmar, Niki and Uszkoreit, Jakob and Jones, Llion and Gomez, Aidan N. and Kaiser, {\L}ukasz and Polosukhin, Illia},
      title = {Attention Is All You Need},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {30},
      year = {2017},
    }
  xiao2017fashion: |
    @article{xiao2017fashion,
      author = {Xiao, Han and Rasul, Kashif and Vollgraf, Roland},
      title = {{Fashion-MNIST}: A Novel Image Dataset for Benchmarking Machine Learning Algorithms},
      journal = {arXiv preprint arXiv:1708.07747},
      year = {2017},
    }
  yin2018byzantine: |
    @inproceedings{yin2018byzantine,
      author = {Yin, Dong and Chen, Yudong and Ramchandran, Kannan and Bartlett, Peter},
      title = {{B}yzantine-Robust Distributed Learning: Towards Optimal Statistical Rates},
      booktitle = {International Conference on Machine Learning},
      pages = {5650--5659},
      year = {2018},
    }
