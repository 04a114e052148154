# The calls that the table of operators times, beyond those that operator_calls.py derives for maps
# and samplers. An entry names its operators in `ops`, and gives inputs and parameters as a case of
# the spec does; an operator skips those that it lacks. `as` tells apart the calls of one operator.
#
# An input is a shape, or a mapping with `shape` and any of:
#   dtype      float32 by default
#   range      [low, high] or {whole: [low, high]}; by default the spec's domain
#   columns    a range for each index of the last axis
#   box        the first of four columns that hold a corner and two sides, to be made two corners
#   fill       definite, lower, distinct, shares (which sum to 1 along axis 1) or jpeg
#   constant   true if it takes no gradient, as holds for all whole numbers
- shapes:
    - &square [1024, 1024]
    - &positive {shape: *square, range: [0.5, 2]}
    - &half {shape: *square, dtype: float16, range: [0.5, 2]}
    - &one {shape: [1], range: [1, 1]}
    - &maps [16, 64, 28, 28] # inside a convolutional network
    - &tokens [128, 16, 512] # steps, batch, width
    - &logits [256, 1000]
    - &classes {shape: [256], range: {whole: [0, 999]}}
    - &lengths {shape: [16], range: {whole: [32, 128]}}
    - &photo {shape: [375, 500, 3], dtype: uint8, range: {whole: [0, 255]}}
    - &crop {shape: [224, 224, 3], dtype: uint8, range: {whole: [0, 255]}}
    - &matrices [32, 64, 64]
    - &definite {shape: *matrices, fill: definite}
    - &lower {shape: *matrices, fill: lower}
    - &features [2, 256, 38, 50] # of two images of 600 by 800
    - &rois {shape: [128, 5], columns: [{whole: [0, 1]}, [0, 500], [0, 350], [32, 300], [32, 250]], box: 1, constant: true}
    - &anchors {shape: [1, 8732, 4], columns: &unit_box [[0, 0.6], [0, 0.6], [0.05, 0.4], [0.05, 0.4]], box: 0}

# Element by element
- ops: >
    _copy _copyto BlockGrad make_loss MakeLoss zeros_like ones_like shape_array size_array _grad_add
    _identity_with_attr_like_rhs _contrib_sign_ste _contrib_gradientmultiplier _contrib_div_sqrt_dim
    all_finite _contrib_allclose Dropout
  data: *square
  lhs: *square
  rhs: *square
  a: *square
  b: *square
- {ops: Cast amp_cast, as: to float16, data: *square, dtype: float16}
- {ops: Cast, as: from uint8, data: *photo, dtype: float32}
- {ops: amp_multicast, data: [*square, *half], num_outputs: 2}
- {ops: add_n, args: [*square, *square, *square, *square]}
- {ops: clip, data: *square, a_min: -1, a_max: 1}
- {ops: where, condition: {shape: *square}, x: *square, y: *square}
- {ops: Activation, as: relu, data: *maps, act_type: relu}
- {ops: Activation, as: tanh, data: *maps, act_type: tanh}
- {ops: Activation, as: softrelu, data: *maps, act_type: softrelu}
- {ops: LeakyReLU, as: leaky, data: *maps}
- {ops: LeakyReLU, as: elu, data: *maps, act_type: elu}
- {ops: LeakyReLU, as: gelu, data: *tokens, act_type: gelu}
- {ops: LeakyReLU, as: prelu, data: *maps, gamma: [64], act_type: prelu}
- {ops: IdentityAttachKLSparseReg, data: {shape: *logits, range: [0.1, 0.9]}, moving_avg: {shape: [1000], range: [0.1, 0.9]}}

# New arrays
- {ops: _zeros _ones _zeros_without_dtype _full, shape: *square, value: 3}
- {ops: _set_value, src: 3, out: *square}
- {ops: _arange, start: 0, stop: 100000}
- {ops: _linspace, start: 0, stop: 1, num: 100000}
- {ops: _contrib_arange_like, data: *tokens, axis: 0}
- {ops: _eye, N: 1024}

# Shapes
- {ops: Reshape Flatten expand_dims, data: *maps, shape: [16, 64, -1], axis: 1}
- {ops: squeeze, data: [1024, 1, 1024]}
- {ops: reshape_like, lhs: *tokens, rhs: *square}
- {ops: transpose, as: matrix, data: *square}
- {ops: transpose, as: to channels-last, data: *maps, axes: [0, 2, 3, 1]}
- {ops: transpose, as: heads, data: [16, 128, 8, 64], axes: [0, 2, 1, 3]}
- {ops: SwapAxis, data: *tokens, dim1: 0, dim2: 1}
- {ops: depth_to_space space_to_depth, data: *maps, block_size: 2}
- {ops: slice _slice_assign_scalar, data: *square, begin: [128, 128], end: [896, 896]}
- {ops: _slice_assign, lhs: *square, rhs: [768, 768], begin: [128, 128], end: [896, 896]}
- {ops: slice_axis, data: *tokens, axis: 2, begin: 0, end: 256}
- {ops: slice_like, data: *maps, shape_like: [16, 64, 24, 24]}
- {ops: Crop, data: [*maps], h_w: [24, 24], center_crop: true}
- {ops: reverse, data: *maps, axis: [3]}
- {ops: Concat stack, data: [*maps, *maps], dim: 1, axis: 1}
- {ops: _rnn_param_concat, data: [[262144], [262144], [1024], [1024]], dim: 0}
- {ops: SliceChannel _split_v2, data: *tokens, axis: 2, num_outputs: 4, indices: [], sections: 4}
- {ops: repeat, data: *maps, repeats: 2, axis: 3}
- {ops: tile, data: *logits, reps: [2, 2]}
- {ops: Pad, as: constant, data: *maps, mode: constant, pad_width: &border [0, 0, 0, 0, 1, 1, 1, 1]}
- {ops: Pad, as: reflect, data: *maps, mode: reflect, pad_width: *border}
- {ops: broadcast_axis broadcast_to, data: [128, 1, 512], axis: [1], size: [16], shape: *tokens}
- {ops: broadcast_like, lhs: [128, 1, 512], rhs: *tokens}

# Indices
- {ops: take, a: [10000, 256], indices: &words {shape: [32, 128], range: {whole: [0, 9999]}}}
- {ops: Embedding, data: *words, weight: [10000, 256], input_dim: 10000, output_dim: 256}
- {ops: pick, data: *logits, index: *classes}
- {ops: batch_take, a: *logits, indices: {shape: [256], range: {whole: [0, 999]}, dtype: int32}}
- {ops: fill_element_0index, lhs: *logits, mhs: [256], rhs: *classes}
- {ops: gather_nd, data: *tokens, indices: &places {shape: [2, 512], range: {whole: [0, 15]}}}
- {ops: scatter_nd, data: [512, 512], indices: *places, shape: *tokens}
- {ops: _scatter_set_nd, lhs: *tokens, rhs: [512, 512], indices: *places, shape: *tokens, out: lhs}
- {ops: _contrib_index_copy, old_tensor: *square, index_vector: {shape: [256], fill: distinct, constant: true}, new_tensor: [256, 1024]}
- {ops: _contrib_boolean_mask, data: *square, index: {shape: [1024], range: {whole: [0, 1]}}}
- {ops: one_hot, indices: *classes, depth: 1000}
- {ops: _onehot_encode, lhs: *classes, rhs: *logits, out: rhs}
- {ops: diag, data: *square}
- {ops: _ravel_multi_index, data: {shape: [2, 10000], range: {whole: [0, 1023]}}, shape: *square}
- {ops: _unravel_index, data: {shape: [10000], range: {whole: [0, 1000000]}}, shape: *square}
- {ops: _contrib_index_array, data: [16, 128, 128]}
- {ops: SequenceMask SequenceLast SequenceReverse, data: *tokens, sequence_length: *lengths, use_sequence_length: true}

# Reductions and order
- {ops: sum mean nansum max min norm, as: all, data: *square}
- {ops: sum mean max norm moments, as: rows, data: *square, axis: [1], axes: [1]}
- {ops: sum max, as: columns, data: *square, axis: [0]}
- {ops: prod nanprod, data: {shape: *square, range: [0.99, 1.01]}, axis: [1]}
- {ops: _histogram, data: *square, bin_cnt: 100, range: [-2, 2]}
- {ops: argmax argmin argmax_channel, data: *logits, axis: 1}
- {ops: topk, data: *logits, k: 5, ret_typ: value}
- {ops: sort argsort, data: *logits}

# Products and linear algebra
- {ops: dot, lhs: [512, 512], rhs: [512, 512]}
- {ops: batch_dot, lhs: [128, 128, 64], rhs: [128, 128, 64], transpose_b: true}
- {ops: khatri_rao, args: [[64, 64], [128, 64]]}
- {ops: _linalg_gemm _linalg_gemm2 _linalg_syrk _linalg_extractdiag _linalg_extracttrian, A: *matrices, B: *matrices, C: *matrices}
- {ops: _linalg_trmm _linalg_trsm _linalg_potri _linalg_sumlogdiag, A: *lower, B: *matrices}
- {ops: _linalg_potrf _linalg_gelqf _linalg_syevd _linalg_inverse _linalg_det _linalg_slogdet, A: *definite}
- {ops: _linalg_makediag, A: [32, 64]}
- {ops: _linalg_maketrian, A: [32, 2080]}
- ops: >
    _contrib_interleaved_matmul_selfatt_qk _contrib_interleaved_matmul_selfatt_valatt
    _contrib_interleaved_matmul_encdec_qk _contrib_interleaved_matmul_encdec_valatt
  queries_keys_values: [128, 8, 2304]
  queries: [128, 8, 768]
  keys_values: [128, 8, 1536]
  attention: [96, 128, 128]
  heads: 12

# Layers
- {ops: FullyConnected, data: [64, 1024], weight: *square, bias: [1024], num_hidden: 1024}
- {ops: Convolution Convolution_v1, as: 3x3, data: *maps, weight: [64, 64, 3, 3], bias: [64], kernel: [3, 3], pad: [1, 1], num_filter: 64}
- {ops: Convolution, as: depthwise, data: *maps, weight: [64, 1, 3, 3], no_bias: true, kernel: [3, 3], pad: [1, 1], num_filter: 64, num_group: 64}
- {ops: Deconvolution, data: [16, 128, 14, 14], weight: [128, 64, 4, 4], kernel: [4, 4], stride: [2, 2], pad: [1, 1], num_filter: 64}
- {ops: Pooling Pooling_v1, as: max, data: *maps, kernel: [3, 3], stride: [2, 2], pad: [1, 1]}
- {ops: Pooling, as: avg, data: *maps, kernel: [2, 2], stride: [2, 2], pool_type: avg}
- {ops: Pooling, as: global, data: [16, 1024, 7, 7], global_pool: true, pool_type: avg}
- {ops: _contrib_AdaptiveAvgPooling2D, data: *maps, output_size: [6, 6]}
- ops: BatchNorm BatchNorm_v1 _contrib_SyncBatchNorm _contrib_BatchNormWithReLU InstanceNorm
  data: *maps
  gamma: [64]
  beta: [64]
  moving_mean: [64]
  moving_var: {shape: [64], range: [0.5, 2]}
  fix_gamma: false
  key: bench
- {ops: LayerNorm, data: *tokens, gamma: [512], beta: [512]}
- {ops: GroupNorm, data: *maps, gamma: [8], beta: [8], num_groups: 8}
- {ops: L2Normalization, data: *maps, mode: channel}
- {ops: LRN, data: *maps, nsize: 5}
- {ops: softmax log_softmax softmin SoftmaxActivation, data: *logits}
- {ops: softmax, as: channels, data: *maps, axis: 1}
- {ops: UpSampling, data: [[16, 64, 14, 14]], scale: 2, sample_type: nearest}
- {ops: _contrib_BilinearResize2D, data: [16, 64, 14, 14], height: 28, width: 28}
- {ops: im2col, data: *maps, kernel: [3, 3], pad: [1, 1]}
- {ops: col2im, data: [16, 576, 784], output_size: [28, 28], kernel: [3, 3], pad: [1, 1]}
- &lstm {ops: RNN, as: lstm, mode: lstm, data: [35, 32, 256], parameters: {shape: [1052672], range: [-0.1, 0.1]}, state: [2, 32, 256], state_cell: [2, 32, 256], state_size: 256, num_layers: 2}
- {ops: RNN, as: gru, mode: gru, data: [35, 32, 256], parameters: {shape: [789504], range: [-0.1, 0.1]}, state: [2, 32, 256], state_size: 256, num_layers: 2}
- {ops: RNN, as: tanh, mode: rnn_tanh, data: [35, 32, 256], parameters: {shape: [263168], range: [-0.1, 0.1]}, state: [2, 32, 256], state_size: 256, num_layers: 2}
- {<<: *lstm, as: bidirectional lstm of batch 1, data: [50, 1, 256], state: [2, 1, 256], state_cell: [2, 1, 256], num_layers: 1, bidirectional: true}

# Losses
- {ops: SoftmaxOutput SVMOutput softmax_cross_entropy, data: *logits, label: *classes}
- {ops: LinearRegressionOutput MAERegressionOutput LogisticRegressionOutput, data: *logits, label: {shape: *logits, constant: true}}
- {ops: CTCLoss, data: [100, 32, 40], label: {shape: [32, 20], range: {whole: [1, 39]}}}
- ops: _contrib_hawkesll
  lda: [32, 8]
  alpha: [8]
  beta: [8]
  state: {shape: [32, 8], constant: true}
  lags: {shape: [32, 500], constant: true}
  marks: {shape: [32, 500], range: {whole: [0, 7]}, dtype: int32}
  valid_length: {shape: [32], range: {whole: [250, 500]}}
  max_time: {shape: [32], range: [250, 260], constant: true}

# Updates of several weights, and the others that are not maps of one shape
- {ops: _contrib_group_adagrad_update, weight: *square, grad: *square, history: [1024, 1], lr: 0.001}
- {ops: multi_lars, lrs: &layers {shape: [161], range: [0.5, 2]}, weights_sum_sq: *layers, grads_sum_sq: *layers, wds: *layers, eta: 0.001, eps: 1.0e-8}
- &two {ops: multi_sgd_update, data: [&w {shape: [512, 1024], range: [0.5, 2]}, *w, *w, *w], out: [0, 2], num_weights: 2, num_tensors: 2, lrs: &rates [1.0e-5, 1.0e-5], learning_rates: *rates, wds: *rates, etas: *rates, step_count: [9, 9]}
- {<<: *two, ops: multi_sgd_mom_update, data: [*w, *w, *w, *w, *w, *w], out: [0, 3]}
- {<<: *two, ops: multi_mp_sgd_update, data: [&h {<<: *w, dtype: float16}, *h, *w, *h, *h, *w], out: [0, 3]}
- {<<: *two, ops: multi_mp_sgd_mom_update, data: [*h, *h, *w, *w, *h, *h, *w, *w], out: [0, 4]}
- {<<: *two, ops: preloaded_multi_sgd_update, data: [*w, *w, *w, *w, &r {shape: [2], range: [1.0e-5, 1.0e-5]}, *r]}
- {<<: *two, ops: preloaded_multi_sgd_mom_update, data: [*w, *w, *w, *w, *w, *w, *r, *r], out: [0, 3]}
- {<<: *two, ops: preloaded_multi_mp_sgd_update, data: [*h, *h, *w, *h, *h, *w, *r, *r], out: [0, 3]}
- {<<: *two, ops: preloaded_multi_mp_sgd_mom_update, data: [*h, *h, *w, *w, *h, *h, *w, *w, *r, *r], out: [0, 4]}
- {<<: *two, ops: _multi_adamw_update, data: [*w, *w, *w, *w, *w, *w, *w, *w, *one], out: [0, 4]}
- {<<: *two, ops: _multi_mp_adamw_update, data: [*h, *h, *w, *w, *w, *h, *h, *w, *w, *w, *one], out: [0, 5]}
- {<<: *two, ops: _multi_lamb_update, data: [*w, *w, *w, *w, *w, *w, *w, *w], out: [0, 4]}
- {<<: *two, ops: _multi_mp_lamb_update, data: [*h, *h, *w, *w, *w, *h, *h, *w, *w, *w], out: [0, 5]}
- {ops: multi_sum_sq multi_all_finite reset_arrays, data: [*w, *w]}
- ops: _adamw_update lamb_update_phase2
  <<: &adamw {weight: *positive, grad: *positive, g: *positive, mean: *positive, var: *positive, weight32: *positive, rescale_grad: *one, r1: *one, r2: *one, lr: 1.0e-5, eta: 1, out: weight}
- {<<: *adamw, ops: _mp_adamw_update mp_lamb_update_phase2, weight: *half, grad: *half}

# Random numbers
- {ops: _random_randint, low: 0, high: 1000, shape: [512, 512]}
- {ops: _sample_multinomial, data: {shape: *logits, fill: shares}}
- {ops: _shuffle, as: rows, data: *square}
- {ops: _shuffle, as: indices, data: [50000]}
- {ops: _sample_unique_zipfian, range_max: 800000, shape: [1, 8192]}
- {ops: _random_pdf_dirichlet, sample: {shape: [256, 100, 10], range: [0.05, 0.15]}, alpha: [256, 10]}

# Images
- {ops: _cvimdecode, buf: {<<: *photo, fill: jpeg}}
- {ops: _cvimread, filename: the same photo}
- {ops: _cvimresize _image_resize, src: *photo, data: *photo, w: 341, h: 256, size: [341, 256]}
- {ops: _cvcopyMakeBorder, src: *photo, top: 16, bot: 16, left: 16, right: 16}
- {ops: _image_crop, data: *photo, x: 100, y: 50, width: 224, height: 224}
- ops: >
    _image_flip_left_right _image_flip_top_bottom _image_random_flip_left_right
    _image_random_flip_top_bottom _image_to_tensor _image_random_brightness _image_random_contrast
    _image_random_saturation _image_random_hue _image_random_color_jitter _image_adjust_lighting
    _image_random_lighting
  data: *crop
  min_factor: 0.6
  max_factor: 1.4
  brightness: 0.4
  contrast: 0.4
  saturation: 0.4
  hue: 0.1
  alpha: [0.1, 0.1, 0.1]
- {ops: _image_normalize, data: [3, 224, 224], mean: [0.485, 0.456, 0.406], std: [0.229, 0.224, 0.225]}

# Warping
- {ops: BilinearSampler, data: *maps, grid: {shape: [16, 2, 28, 28], range: [-1, 1]}}
- {ops: GridGenerator, data: [16, 6], transform_type: affine, target_shape: [128, 128]}
- {ops: SpatialTransformer, data: [16, 3, 128, 128], loc: [16, 6], target_shape: [128, 128], transform_type: affine, sampler_type: bilinear}
- {ops: Correlation, data1: [1, 64, 24, 32], data2: [1, 64, 24, 32], max_displacement: 4, pad_size: 4}
- ops: _contrib_DeformableConvolution _contrib_ModulatedDeformableConvolution
  data: [2, 64, 38, 50]
  offset: [2, 18, 38, 50]
  mask: [2, 9, 38, 50]
  weight: [64, 64, 3, 3]
  bias: [64]
  kernel: [3, 3]
  pad: [1, 1]
  num_filter: 64

# Detection, at the sizes of SSD-300 and Faster R-CNN on 20 classes
- {ops: ROIPooling _contrib_ROIAlign, data: *features, rois: *rois, pooled_size: [7, 7], spatial_scale: 0.0625, sample_ratio: 2}
- ops: _contrib_RROIAlign
  data: *features
  rois: {shape: [128, 6], columns: [{whole: [0, 1]}, [150, 650], [150, 450], [32, 300], [32, 250], [0, 180]], constant: true}
  pooled_size: [7, 7]
  spatial_scale: 0.0625
  sampling_ratio: 2
- ops: _contrib_PSROIPooling _contrib_DeformablePSROIPooling
  data: [2, 1029, 38, 50]
  rois: *rois
  trans: [128, 2, 7, 7]
  spatial_scale: 0.0625
  output_dim: 21
  pooled_size: 7
  group_size: 7
  sample_per_part: 4
  trans_std: 0.1
- {ops: _contrib_MultiBoxPrior, data: [8, 16, 38, 38], sizes: [0.1, 0.14], ratios: [1, 2, 0.5]}
- ops: _contrib_MultiBoxTarget
  anchor: *anchors
  label: {shape: [8, 10, 5], columns: [{whole: [0, 19]}, [0, 0.6], [0, 0.6], [0.05, 0.4], [0.05, 0.4]], box: 1}
  cls_pred: [8, 21, 8732]
  negative_mining_ratio: 3
- {ops: _contrib_MultiBoxDetection, cls_prob: {shape: [2, 21, 8732], fill: shares}, loc_pred: [2, 34928], anchor: *anchors, nms_topk: 400}
- ops: _contrib_Proposal _contrib_MultiProposal
  cls_prob: [1, 24, 38, 50]
  bbox_pred: [1, 48, 38, 50]
  im_info: {shape: [1, 3], columns: [[608, 608], [800, 800], [1, 1]]}
- ops: _contrib_box_nms
  data: {shape: [2, 8732, 6], columns: [{whole: [0, 19]}, [0, 1], [0, 0.6], [0, 0.6], [0.05, 0.4], [0.05, 0.4]], box: 2}
  id_index: 0
  valid_thresh: 0.01
  topk: 400
- {ops: _contrib_box_iou, lhs: *anchors, rhs: {shape: [20, 4], columns: *unit_box, box: 0}}
- ops: _contrib_box_encode
  samples: [8, 8732]
  matches: {shape: [8, 8732], range: {whole: [0, 9]}}
  anchors: {<<: *anchors, shape: [8, 8732, 4]}
  refs: {<<: *anchors, shape: [8, 10, 4]}
  means: [4]
  stds: [4]
- {ops: _contrib_box_decode, data: [8, 8732, 4], anchors: *anchors}
- {ops: _contrib_bipartite_matching, data: {shape: [2, 8732, 10], range: [0, 1]}, threshold: 1.0e-12}
- ops: _contrib_mrcnn_mask_target
  rois: {shape: [2, 64, 4], columns: [[0, 150], [0, 100], [16, 100], [16, 100]], box: 0}
  gt_masks: [2, 8, 200, 250]
  matches: [2, 64]
  cls_targets: [2, 64]
  num_rois: 64
  num_classes: 20
  mask_size: [14, 14]
- {ops: _contrib_fft _contrib_ifft, data: [256, 1024]}
- {ops: _contrib_count_sketch, data: [256, 512], h: {shape: [1, 512], range: {whole: [0, 4095]}}, s: {shape: [1, 512], constant: true}, out_dim: 4096}
