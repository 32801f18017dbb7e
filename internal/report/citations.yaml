# What a paper calls each part, by config key and value, and what it cites for it.
# An algorithm, defence, compressor or data set that is not listed is marked as needing a citation.
names:
  algorithm.name:
    dynaweight: {title: DynaWeight, cite: [dynaweight]}
    simple: {title: gossip with equal weights}
    metropolis: {title: D-PSGD with Metropolis weights, cite: [lian2017can, xiao2004fast]}
    given: {title: gossip with given weights}
    d-psgd: {title: D-PSGD, cite: [lian2017can, xiao2004fast]}
    centralized: {title: centralized training}
    local: {title: local training alone}
    hfl: {title: HFL, cite: [chongder2025evaluation]}
    afl: {title: AFL, cite: [chongder2025evaluation]}
    cfl: {title: CFL, cite: [chongder2025evaluation]}
    fedavg: {title: FedAvg, cite: [mcmahan2017communication]}
    fedprox: {title: FedProx, cite: [li2020federated]}
    fedavgm: {title: FedAvgM, cite: [hsu2019measuring]}
    fedadam: {title: FedAdam, cite: [reddi2021adaptive]}
    fedyogi: {title: FedYogi, cite: [reddi2021adaptive]}
    fedadagrad: {title: FedAdagrad, cite: [reddi2021adaptive]}
    fednova: {title: FedNova, cite: [wang2020tackling]}
    scaffold: {title: SCAFFOLD, cite: [karimireddy2020scaffold]}
    feddyn: {title: FedDyn, cite: [acar2021federated]}
    fedper: {title: FedPer, cite: [arivazhagan2019federated]}
    fedbn: {title: FedBN, cite: [li2021fedbn]}
    ditto: {title: Ditto, cite: [li2021ditto]}
    gradient-tracking: {title: K-GT, cite: [liu2025decentralized]}
    exact-diffusion: {title: exact diffusion, cite: [yuan2019exact, tang2018d2]}
    qg-momentum: {title: quasi-global momentum, cite: [lin2021quasi]}
    choco: {title: CHOCO-SGD, cite: [koloskova2019decentralized]}
    push-sum: {title: stochastic gradient push, cite: [assran2019stochastic]}
    epidemic: {title: Epidemic Learning, cite: [devos2023epidemic]}
    fedbuff: {title: FedBuff, cite: [nguyen2022federated]}
    async-gossip: {title: gossip learning, cite: [hegedus2019gossip]}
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

# Those of ICML and AISTATS were checked against the publisher's records, chongder2025evaluation against its author's,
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
  acar2021federated: |
    @inproceedings{acar2021federated,
      author = {Acar, Durmus Alp Emre and Zhao, Yue and Matas, Ramon and Mattina, Matthew and Whatmough, Paul and Saligrama, Venkatesh},
      title = {Federated Learning Based on Dynamic Regularization},
      booktitle = {International Conference on Learning Representations},
      year = {2021},
    }
  alistarh2017qsgd: |
    @inproceedings{alistarh2017qsgd,
      author = {Alistarh, Dan and Grubic, Demjan and Li, Jerry and Tomioka, Ryota and Vojnovic, Milan},
      title = {{QSGD}: Communication-Efficient {SGD} via Gradient Quantization and Encoding},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {30},
      year = {2017},
    }
  arivazhagan2019federated: |
    @article{arivazhagan2019federated,
      author = {Arivazhagan, Manoj Ghuhan and Aggarwal, Vinay and Singh, Aaditya Kumar and Choudhary, Sunav},
      title = {Federated Learning with Personalization Layers},
      journal = {arXiv preprint arXiv:1912.00818},
      year = {2019},
    }
  assran2019stochastic: |
    @inproceedings{assran2019stochastic,
      author = {Assran, Mahmoud and Loizou, Nicolas and Ballas, Nicolas and Rabbat, Mike},
      title = {Stochastic Gradient Push for Distributed Deep Learning},
      booktitle = {International Conference on Machine Learning},
      pages = {344--353},
      year = {2019},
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
  chongder2025evaluation: |
    @article{chongder2025evaluation,
      author = {Chongder, Sumit},
      title = {Evaluation Framework for Centralized and Decentralized Aggregation Algorithm in Federated Systems},
      journal = {arXiv preprint arXiv:2512.10987},
      year = {2025},
    }
  devos2023epidemic: |
    @inproceedings{devos2023epidemic,
      author = {De Vos, Martijn and Farhadkhani, Sadegh and Guerraoui, Rachid and Kermarrec, Anne-Marie and Pires, Rafael and Sharma, Rishi},
      title = {Epidemic Learning: Boosting Decentralized Learning with Randomized Communication},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {36},
      year = {2023},
    }
  dynaweight: |
    @misc{dynaweight,
      key = {DynaWeight},
      title = {Efficiency Boost in Decentralized Optimization: Reimagining Neighborhood Aggregation with Minimal Overhead},
      note = {[Authors, venue and year needed]},
    }
  he2016deep: |
    @inproceedings{he2016deep,
      author = {He, Kaiming and Zhang, Xiangyu and Ren, Shaoqing and Sun, Jian},
      title = {Deep Residual Learning for Image Recognition},
      booktitle = {IEEE Conference on Computer Vision and Pattern Recognition},
      pages = {770--778},
      year = {2016},
    }
  hegedus2019gossip: |
    @inproceedings{hegedus2019gossip,
      author = {Heged{\H{u}}s, Istv{\'a}n and Danner, G{\'a}bor and Jelasity, M{\'a}rk},
      title = {Gossip Learning as a Decentralized Alternative to Federated Learning},
      booktitle = {Distributed Applications and Interoperable Systems},
      pages = {74--90},
      year = {2019},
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
  hsu2019measuring: |
    @article{hsu2019measuring,
      author = {Hsu, Tzu-Ming Harry and Qi, Hang and Brown, Matthew},
      title = {Measuring the Effects of Non-Identical Data Distribution for Federated Visual Classification},
      journal = {arXiv preprint arXiv:1909.06335},
      year = {2019},
    }
  karimireddy2019error: |
    @inproceedings{karimireddy2019error,
      author = {Karimireddy, Sai Praneeth and Rebjock, Quentin and Stich, Sebastian and Jaggi, Martin},
      title = {Error Feedback Fixes {SignSGD} and Other Gradient Compression Schemes},
      booktitle = {International Conference on Machine Learning},
      pages = {3252--3261},
      year = {2019},
    }
  karimireddy2020scaffold: |
    @inproceedings{karimireddy2020scaffold,
      author = {Karimireddy, Sai Praneeth and Kale, Satyen and Mohri, Mehryar and Reddi, Sashank and Stich, Sebastian and Suresh, Ananda Theertha},
      title = {{SCAFFOLD}: Stochastic Controlled Averaging for Federated Learning},
      booktitle = {International Conference on Machine Learning},
      pages = {5132--5143},
      year = {2020},
    }
  kingma2015adam: |
    @inproceedings{kingma2015adam,
      author = {Kingma, Diederik P. and Ba, Jimmy},
      title = {Adam: A Method for Stochastic Optimization},
      booktitle = {International Conference on Learning Representations},
      year = {2015},
    }
  koloskova2019decentralized: |
    @inproceedings{koloskova2019decentralized,
      author = {Koloskova, Anastasia and Stich, Sebastian and Jaggi, Martin},
      title = {Decentralized Stochastic Optimization and Gossip Algorithms with Compressed Communication},
      booktitle = {International Conference on Machine Learning},
      pages = {3478--3487},
      year = {2019},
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
  li2020federated: |
    @inproceedings{li2020federated,
      author = {Li, Tian and Sahu, Anit Kumar and Zaheer, Manzil and Sanjabi, Maziar and Talwalkar, Ameet and Smith, Virginia},
      title = {Federated Optimization in Heterogeneous Networks},
      booktitle = {Proceedings of Machine Learning and Systems},
      volume = {2},
      pages = {429--450},
      year = {2020},
    }
  li2021ditto: |
    @inproceedings{li2021ditto,
      author = {Li, Tian and Hu, Shengyuan and Beirami, Ahmad and Smith, Virginia},
      title = {Ditto: Fair and Robust Federated Learning Through Personalization},
      booktitle = {International Conference on Machine Learning},
      pages = {6357--6368},
      year = {2021},
    }
  li2021fedbn: |
    @inproceedings{li2021fedbn,
      author = {Li, Xiaoxiao and Jiang, Meirui and Zhang, Xiaofei and Kamp, Michael and Dou, Qi},
      title = {{FedBN}: Federated Learning on Non-{IID} Features via Local Batch Normalization},
      booktitle = {International Conference on Learning Representations},
      year = {2021},
    }
  lian2017can: |
    @inproceedings{lian2017can,
      author = {Lian, Xiangru and Zhang, Ce and Zhang, Huan and Hsieh, Cho-Jui and Zhang, Wei and Liu, Ji},
      title = {Can Decentralized Algorithms Outperform Centralized Algorithms? {A} Case Study for Decentralized Parallel Stochastic Gradient Descent},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {30},
      year = {2017},
    }
  lin2021quasi: |
    @inproceedings{lin2021quasi,
      author = {Lin, Tao and Karimireddy, Sai Praneeth and Stich, Sebastian and Jaggi, Martin},
      title = {Quasi-Global Momentum: Accelerating Decentralized Deep Learning on Heterogeneous Data},
      booktitle = {International Conference on Machine Learning},
      pages = {6654--6665},
      year = {2021},
    }
  liu2025decentralized: |
    @article{liu2025decentralized,
      author = {Liu, Yue and Lin, Tao and Koloskova, Anastasia and Stich, Sebastian U.},
      title = {Decentralized Gradient Tracking with Local Steps},
      journal = {Optimization Methods and Software},
      volume = {40},
      number = {5},
      pages = {1153--1180},
      year = {2025},
    }
  loshchilov2019decoupled: |
    @inproceedings{loshchilov2019decoupled,
      author = {Loshchilov, Ilya and Hutter, Frank},
      title = {Decoupled Weight Decay Regularization},
      booktitle = {International Conference on Learning Representations},
      year = {2019},
    }
  mcmahan2017communication: |
    @inproceedings{mcmahan2017communication,
      author = {McMahan, Brendan and Moore, Eider and Ramage, Daniel and Hampson, Seth and Ag{\"u}era y Arcas, Blaise},
      title = {Communication-Efficient Learning of Deep Networks from Decentralized Data},
      booktitle = {International Conference on Artificial Intelligence and Statistics},
      pages = {1273--1282},
      year = {2017},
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
  nguyen2022federated: |
    @inproceedings{nguyen2022federated,
      author = {Nguyen, John and Malik, Kshitiz and Zhan, Hongyuan and Yousefpour, Ashkan and Rabbat, Mike and Malek, Mani and Huba, Dzmitry},
      title = {Federated Learning with Buffered Asynchronous Aggregation},
      booktitle = {International Conference on Artificial Intelligence and Statistics},
      pages = {3581--3607},
      year = {2022},
    }
  reddi2021adaptive: |
    @inproceedings{reddi2021adaptive,
      author = {Reddi, Sashank and Charles, Zachary and Zaheer, Manzil and Garrett, Zachary and Rush, Keith and Kone{\v{c}}n{\'y}, Jakub and Kumar, Sanjiv and McMahan, H. Brendan},
      title = {Adaptive Federated Optimization},
      booktitle = {International Conference on Learning Representations},
      year = {2021},
    }
  stich2018sparsified: |
    @inproceedings{stich2018sparsified,
      author = {Stich, Sebastian U. and Cordonnier, Jean-Baptiste and Jaggi, Martin},
      title = {Sparsified {SGD} with Memory},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {31},
      year = {2018},
    }
  tang2018d2: |
    @inproceedings{tang2018d2,
      author = {Tang, Hanlin and Lian, Xiangru and Yan, Ming and Zhang, Ce and Liu, Ji},
      title = {{$D^2$}: Decentralized Training over Decentralized Data},
      booktitle = {International Conference on Machine Learning},
      pages = {4848--4856},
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
  wang2020tackling: |
    @inproceedings{wang2020tackling,
      author = {Wang, Jianyu and Liu, Qinghua and Liang, Hao and Joshi, Gauri and Poor, H. Vincent},
      title = {Tackling the Objective Inconsistency Problem in Heterogeneous Federated Optimization},
      booktitle = {Advances in Neural Information Processing Systems},
      volume = {33},
      year = {2020},
    }
  xiao2004fast: |
    @article{xiao2004fast,
      author = {Xiao, Lin and Boyd, Stephen},
      title = {Fast Linear Iterations for Distributed Averaging},
      journal = {Systems \& Control Letters},
      volume = {53},
      number = {1},
      pages = {65--78},
      year = {2004},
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
  yuan2019exact: |
    @article{yuan2019exact,
      author = {Yuan, Kun and Ying, Bicheng and Zhao, Xiaochuan and Sayed, Ali H.},
      title = {Exact Diffusion for Distributed Optimization and Learning---{P}art {I}: Algorithm Development},
      journal = {IEEE Transactions on Signal Processing},
      volume = {67},
      number = {3},
      pages = {708--723},
      year = {2019},
    }
