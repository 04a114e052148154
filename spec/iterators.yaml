# The iterators that read batches from files. docs/spec.md describes the entries.

- name: CSVIter
  doc: >
    Reads a sample from each row of a table of numbers, and its label from the same row of another.
  source: csv
  params:
    data_csv: string | The file, a folder of them, or several with ";" between them.
    data_shape: shape in 1.. | The shape of a sample, which takes a whole row.
    label_csv: string = 'NULL' | The same for the labels, which are zeros without it.
    label_shape: shape in 1.. = (1,) | The shape of a sample's label.
    batch_size: &batch_size int in 1.. | The number of samples in a batch.
    round_batch: &round_batch >-
      bool = True | Fill an epoch's last batch with samples from the start, which the next epoch
      then leaves out. If False it is filled with zeros. The batch's `pad` counts them either way.
    prefetch_buffer: &prefetch_buffer int in 0.. = 4 | How many batches to read ahead, from 1 to 64. A hint.
    ctx: &ctx cpu/gpu = gpu | Where the batches will be used. A hint, as they are made on the CPU.
    dtype: &text_dtype dtype? = None | The dtype of the samples and labels; float32 if None.
    num_parts: &num_parts int in 1..1e9 = 1 | The number of readers that share the data.
    part_index: &part_index int in 0.. = 0 | Which share this reader takes.
    delimiter: >-
      string = '' | What stands between values: a comma, semicolon, colon, bar, space or tab. If
      empty, it is the first comma, semicolon or tab of each file.
    skip_rows: &skip_rows int in 0.. = 0 | Lines to pass over at the top of each file, such as a header.
    label_skip_rows: &label_skip_rows int? in 0.. = None | The same for the labels' files, if they differ.

- name: LibSVMIter
  doc: >
    Reads lines of the form `label index:value index:value ...` into csr batches. Indices count
    from 0.
  source: libsvm
  params:
    data_libsvm: string | The file, a folder of them, or several with ";" between them.
    data_shape: shape in 1.. | The number of features, as a shape with one axis.
    label_libsvm: string = 'NULL' | Files whose features are the labels, as csr, for more than one a sample.
    label_shape: shape in 1.. = (1,) | The number of features in label_libsvm.
    num_parts: *num_parts
    part_index: *part_index
    batch_size: *batch_size
    round_batch: *round_batch
    prefetch_buffer: *prefetch_buffer
    ctx: *ctx
    dtype: *text_dtype
    skip_rows: *skip_rows
    label_skip_rows: *label_skip_rows

- name: MNISTIter
  doc: >
    Reads images and labels in MNIST's uncompressed format. Pixels are divided by 256, and a last
    batch that is not full is left out.
  source: mnist
  params:
    image: string = './train-images-idx3-ubyte' | The file of images.
    label: string = './train-labels-idx1-ubyte' | The file of labels.
    batch_size: int in 1.. = 128 | The number of samples in a batch.
    shuffle: bool = True | Read in a random order, which is the same in every epoch.
    flat: bool = False | Give each image as a vector, and not as (1, height, width).
    seed: int = 0 | Decides the random order.
    silent: bool = False | Do not describe the data on standard error.
    num_parts: *num_parts
    part_index: *part_index
    prefetch_buffer: *prefetch_buffer
    ctx: *ctx
    dtype: dtype? = None | A float dtype for the images and labels; float32 if None.
    data_shape: shape? in 1.. = None | A shape that must have as many elements as an image.
    input_shape: shape? in 1.. = None | Another name for data_shape.

- name: ImageRecordIter
  doc: >
    Decodes, augments and normalizes the images of RecordIO files into batches of shape (batch,
    channels, height, width), with red first. The steps run in the order of the parameters, from
    `resize` on.
  source: images
  params:
    path_imgrec: &path_imgrec string | The .rec file, a folder of them, or several with ";" between them.
    path_imgidx: &path_imgidx >-
      string = '' | The .idx file of a single .rec file. Only the records that it lists are read,
      parts are equal in their number, and shuffling is uniform.
    path_imglist: &path_imglist string = '' | A .lst file whose labels replace those of the records with its ids.
    data_shape: &image_shape shape in 1..1048576 | The (channels, height, width) of a sample, with 1, 3 or 4 channels.
    label_width: int in 1..1e8 = 1 | The number of labels that each image has.
    batch_size: *batch_size
    round_batch: *round_batch
    dtype: >-
      dtype? = None | The dtype of the images; float32 if None. Labels are float32. uint8 takes no
      normalization, and int8 only means, which are rounded.
    num_parts: *num_parts
    part_index: *part_index
    shuffle: &shuffle bool = False | Read in a new random order in each epoch.
    shuffle_chunk_size: &shuffle_chunk_size >-
      int in 0..1e6 = 0 | Without an index, records are shuffled among this many pieces of 1 MiB,
      taken from all over the data. 0 stands for 64.
    shuffle_chunk_seed: &shuffle_chunk_seed int = 0 | With `seed`, decides the order of those pieces.
    seed: &seed int = 0 | Decides the order and the augmentations, whatever the number of threads.
    seed_aug: &seed_aug int? = None | Decides the augmentations in place of `seed`.
    preprocess_threads: &preprocess_threads int in 1.. = 4 | How many threads decode, up to 256. A hint.
    prefetch_buffer: *prefetch_buffer
    ctx: *ctx
    device_id: int in -1.. = 0 | The GPU on which the batches will be used. A hint.
    verbose: &verbose bool = True | Describe the data on standard error.
    aug_seq: aug_default/ = aug_default | The name of the augmenter, of which there is one.
    inter_method: &inter_method >-
      int in 0..10 = 1 | How to interpolate: 0 nearest, 1 linear, 2 cubic, 3 area, 4 Lanczos, 9
      cubic to enlarge and area to shrink, or 10 one of the first five at random.
    fill_value: int in 0..255 = 255 | The value of the pixels that warping and padding add.
    resize: &resize int in -1..1048576 = -1 | Scale the image so that its shorter side has this length, unless it is -1.
    max_rotate_angle: int in 0..1e6 = 0 | Turn by a random whole number of degrees, up to this either way.
    rotate: int in -1..1e6 = -1 | Turn anticlockwise by this many degrees instead, if it is positive.
    rotate_list: string = '' | Turn by one of these angles instead, as in "90,180".
    max_shear_ratio: float in 0..1e6 = 0 | Shift each row by up to this multiple of its height, either way.
    min_random_scale: &scale_end >-
      float in 0..1e6 = 1 | One end of the range of a random scale. Not for random_resized_crop.
    max_random_scale: *scale_end
    max_aspect_ratio: >-
      float in 0..1e6 = 0 | Stretch by a random ratio that is within this of 1. For
      random_resized_crop the ratio is that of the crop's sides.
    min_aspect_ratio: float? in 0..1e6 = None | If given, the ratio is between this and max_aspect_ratio.
    min_img_size: float in 0..1048576 = 0 | The least width and height of the canvas of those warps.
    max_img_size: float in 1.. = 1e10 | The greatest width and height of that canvas.
    pad: int in 0..1048576 = 0 | Add a border of this many pixels.
    random_resized_crop: >-
      bool = False | Cut out a random part of random area and aspect ratio, and scale it to
      data_shape. If ten tries do not fit, crop as usual.
    min_random_area: &area_end >-
      float in 0..1e6 = 1 | One end of the range of the share of the area that random_resized_crop keeps.
    max_random_area: *area_end
    min_crop_size: &crop_end >-
      int in -1..1048576 = -1 | One end of the range of the side of a square that is cut out and
      scaled to data_shape. Not for random_resized_crop.
    max_crop_size: *crop_end
    rand_crop: >-
      bool = False | Crop at a random place, and not in the middle. An image that is smaller than
      data_shape is first enlarged.
    brightness: float in 0..1e6 = 0 | Multiply the pixels by a random factor within this of 1.
    contrast: float in 0..1e6 = 0 | The same for their distance from the image's mean grey.
    saturation: >-
      float in 0..1e6 = 0 | The same for their distance from their own grey. These three run in a
      random order.
    random_h: &hue int in 0..180 = 0 | Move the hue, which runs to 180, by up to this either way.
    random_s: &saturation int in 0..255 = 0 | Move the saturation, which runs to 255, by up to this either way.
    random_l: &lightness int in 0..255 = 0 | Move the lightness, which runs to 255, by up to this either way.
    pca_noise: >-
      float in 0..1e6 = 0 | The deviation of normal noise along the principal components of
      ImageNet's colours.
    mean_img: &mean_img >-
      string = '' | An array file with an image of data_shape to subtract. If it does not exist, the
      mean of all images is computed and saved there.
    mean_r: &mean float = 0 | Subtracted from this channel. The first channel is `r`, also in grey images.
    mean_g: *mean
    mean_b: *mean
    mean_a: *mean
    max_random_contrast: float in 0..1e6 = 0 | Multiply by a random factor within this of 1.
    max_random_illumination: float in 0..1e6 = 0 | Add a random value of up to this either way.
    std_r: &std float = 1 | Divides this channel.
    std_g: *std
    std_b: *std
    std_a: *std
    scale: &scale float = 1 | Multiplies all channels.
    mirror: bool = False | Swap left and right in every image.
    rand_mirror: bool = False | Swap left and right in half of the images.

- name: ImageRecordUInt8Iter
  doc: ImageRecordIter with images in uint8, which are not normalized.
  like: ImageRecordIter
  defaults: {dtype: uint8}

- name: ImageRecordInt8Iter
  doc: ImageRecordIter with images in int8. The rounded mean is subtracted, and the result clipped.
  like: ImageRecordIter
  defaults: {dtype: int8}

- name: ImageRecordIter_v1
  doc: An older name of ImageRecordIter.
  like: ImageRecordIter

- name: ImageRecordUInt8Iter_v1
  doc: An older name of ImageRecordUInt8Iter.
  like: ImageRecordIter
  defaults: {dtype: uint8}

- name: ImageDetRecordIter
  doc: >
    Reads images with boxes around their objects, and augments the two together. A sample's label
    is the channels, height and width that the image fills, the number of labels that follow, those
    labels, and padding. The steps run in the order of the parameters, from `resize` on.
  source: detections
  params:
    path_imgrec: *path_imgrec
    path_imgidx: *path_imgidx
    path_imglist: *path_imglist
    data_shape: *image_shape
    label_width: int in -1..1e8 = -1 | The number of labels that each image has, if it is positive.
    label_pad_width: >-
      int in -1..1e8 = 0 | The room for an image's labels, if it is positive. If not, all records are
      first read to find the most.
    label_pad_value: float = -1 | What fills that room.
    batch_size: *batch_size
    round_batch: *round_batch
    dtype: dtype? = None | The dtype of the images, as for ImageRecordIter.
    num_parts: *num_parts
    part_index: *part_index
    shuffle: *shuffle
    shuffle_chunk_size: *shuffle_chunk_size
    shuffle_chunk_seed: *shuffle_chunk_seed
    seed: *seed
    seed_aug: *seed_aug
    preprocess_threads: *preprocess_threads
    prefetch_buffer: *prefetch_buffer
    ctx: *ctx
    verbose: *verbose
    aug_seq: det_aug_default/ = det_aug_default | The name of the augmenter, of which there is one.
    inter_method: *inter_method
    resize: *resize
    max_random_hue: *hue
    random_hue_prob: &chance float in 0..1 = 0 | The chance of that change.
    max_random_saturation: *saturation
    random_saturation_prob: *chance
    max_random_illumination: *lightness
    random_illumination_prob: *chance
    max_random_contrast: float in 0..1e6 = 0 | Multiply the pixels by a random factor within this of 1.
    random_contrast_prob: *chance
    rand_mirror_prob: float in 0..1 = 0 | The chance of swapping left and right.
    rand_pad_prob: float in 0..1 = 0 | The chance of placing the image at random on a larger canvas.
    max_pad_scale: float in 0..1e3 = 1 | The most that the canvas's sides may be, as multiples of the image's.
    fill_value: int in 0..255 = 127 | The value of the canvas's pixels.
    rand_crop_prob: float in 0..1 = 0 | The chance of looking for a random crop.
    num_crop_sampler: >-
      int in 1..64 = 1 | The number of rules for crops, which are tried in a random order. Each list
      below has an item for each rule, or one for all.
    max_crop_trials: ints in 0..1e6 = (25,) | How many crops a rule may try.
    min_crop_scales: floats in 0..1 = (0,) | The least square root of a crop's share of the area.
    max_crop_scales: &most floats in 0..1 = (1,) | The greatest.
    min_crop_aspect_ratios: floats in 0..1e6 = (1,) | The least ratio of a crop's width to its height.
    max_crop_aspect_ratios: floats in 0..1e6 = (1,) | The greatest.
    min_crop_overlaps: >-
      floats in 0..1 = (0,) | The least intersection over union with an object. One object must meet
      this limit and the next five.
    max_crop_overlaps: *most
    min_crop_sample_coverages: floats in 0..1 = (0,) | The least share of the crop that the object covers.
    max_crop_sample_coverages: *most
    min_crop_object_coverages: floats in 0..1 = (0,) | The least share of the object that the crop covers.
    max_crop_object_coverages: *most
    crop_emit_mode: >-
      center/overlap = center | A crop keeps the objects whose centres it holds, or those of which it
      covers more than emit_overlap_thresh. It must keep one.
    emit_overlap_thresh: float in 0..1 = 0.3 | That share.
    resize_mode: >-
      force/shrink/fit = force | Stretch to data_shape; or keep the proportions and shrink if need
      be; or keep them and shrink or enlarge. The image lies at the top left, on black.
    mean_img: *mean_img
    mean_r: *mean
    mean_g: *mean
    mean_b: *mean
    mean_a: *mean
    std_r: &std_or_zero float in 0.. = 0 | Divides this channel, unless it is 0.
    std_g: *std_or_zero
    std_b: *std_or_zero
    std_a: *std_or_zero
    scale: *scale
