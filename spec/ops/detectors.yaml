# The anchors, targets and outputs of single-shot detectors and region proposal networks. Boxes are
# corners. None of these operators passes a gradient back.

- defaults: {precision: float32}

- function: "variance_vector(variances: floats, dtype: dtype) -> tensor"
  doc: The four factors of a box's offsets.
  body: |
    require(len(variances) == 4, f"variances must be 4 numbers, not {len(variances)}")
    four_numbers(variances[0], variances[1], variances[2], variances[3], dtype)

- function: "centred_box(width: float, height: float, dtype: dtype) -> tensor"
  doc: The corners of a box around the origin.
  body: four_numbers(-width / 2, -height / 2, width / 2, height / 2, dtype)

- function: "boxes_at(shapes: tensors, xs: tensor, ys: tensor) -> tensor"
  doc: Each of some boxes moved to each point of a grid, as (1, rows * columns * boxes, 4).
  body: |
    # A row of the grid is one long axis, on which x and y take turns.
    is_y = view(expand(iota(2, xs.dtype), [2 * len(shapes), 2]), [4 * len(shapes)])
    row = view(xs, [xs.size, 1]) * (1 - is_y) + _join(shapes, axis=0)
    boxes = view(ys, [ys.size, 1]) * view(expand(is_y, row.shape), [row.size]) + view(row, [row.size])
    view(boxes, [1, boxes.size // 4, 4])

- function: "checked_anchors(anchor: tensor) -> int"
  doc: The number of anchors.
  body: |
    require(anchor.ndim == 3 and anchor.shape[0] == 1 and anchor.shape[2] == 4, f"anchor has shape {anchor.shape}, but must be (1, anchors, 4)")
    anchor.shape[1]

- name: _contrib_MultiBoxPrior
  aliases: [_npx_multibox_prior]
  doc: |
    Anchors for each pixel of a feature map, as (1, anchors, 4) in shares of the image. A pixel has
    one for each size at the first ratio, and then one for each further ratio at the first size.
  inputs: [data]
  names_input: true
  params:
    sizes: floats = (1,) | The heights of square anchors, as shares of the image's.
    ratios: floats in 0.. = (1,) | The ratios of width to height.
    clip: bool = False | Keep the corners between 0 and 1.
    steps: floats = (-1, -1) | The distances between pixels along y and x; if not positive, those that fill the image.
    offsets: floats in 0..1 = (0.5, 0.5) | Where in its pixel an anchor's middle is, along y and x.
  accepts: floats
  compose: |
    require(data.ndim >= 4, f"data has shape {data.shape}, but must be (batch, channels, height, width)")
    require(len(sizes) > 0 and len(ratios) > 0, "sizes and ratios must not be empty")
    require(len(steps) == 2 and len(offsets) == 2, "steps and offsets must each have a value for y and one for x")
    require(steps[0] * steps[1] >= 0, f"steps {steps[0]} and {steps[1]} must not differ in sign")
    height, width, dtype = data.shape[2], data.shape[3], wide(data.dtype)
    given = steps[0] > 0 and steps[1] > 0
    ys = (iota(height, dtype) + offsets[0]) * (steps[0] if given else 1 / height)
    xs = (iota(width, dtype) + offsets[1]) * (steps[1] if given else 1 / width)
    shapes = [data][:0]
    for k in range(len(sizes) + len(ratios) - 1):
        size, stretch = sizes[k if k < len(sizes) else 0], sqrt(ratios[max(k + 1 - len(sizes), 0)])
        shapes += [centred_box(size * stretch * height / width, size / stretch, dtype)]
    anchors = boxes_at(shapes, xs, ys)
    cast_to(_clip(anchors, 0, 1) if clip else anchors, data.dtype)
  grad: none
  checks: &constant {gradient: No gradient flows through boxes.}
  examples: [{data: [[[[0, 0]]]], sizes: [0.5], gives: [[[0.125, 0.25, 0.375, 0.75], [0.625, 0.25, 0.875, 0.75]]]}]
  cases:
    - {data: [2, 1, 3, 4], sizes: [0.5, 0.25], ratios: [2, 1, 0.5]}
    - {data: [1, 2, 3, 2], sizes: [0.75], ratios: [1, 3], clip: true, steps: [0.25, 0.5], offsets: [0.25, 1]}

- function: "hardest_negatives(cls_pred: tensor, candidates: tensor, wanted: tensor) -> tensor"
  doc: Marks, among candidates of shape (batch, anchors, 1), the `wanted` that look least like background.
  body: |
    count = candidates.shape[1]
    background = view(slab(softmax(cls_pred, axis=1), 1, 0, 1), candidates.shape)
    order = _rank(background if candidates else 2, axis=1, count=count)
    candidates and _scatter_add(counting_along(count, 1, 3, wanted.dtype) < wanted, order, size=count, mode="clip")

- name: _contrib_MultiBoxTarget
  aliases: [_npx_multibox_target]
  doc: |
    The training targets of a single-shot detector. label is (batch, objects, 5 or more), each row
    a class and a box; a class of -1 ends an image's list. cls_pred is (batch, classes, anchors).

    Each object takes the free anchor that it overlaps most, and any other anchor takes the object
    that it overlaps most if that is enough. cls_target is then the object's class plus 1, 0 for
    background, or ignore_label. An image without objects has no background unless
    minimum_negative_samples asks for it. loc_target has each anchor's four offsets, as in
    box_encode, and loc_mask is 1 for those of matched anchors.
  inputs: [anchor, label, cls_pred]
  outputs: [loc_target, loc_mask, cls_target]
  params:
    overlap_threshold: float = 0.5 | An anchor matches if its intersection over union exceeds this; never if it is not positive.
    ignore_label: float = -1 | The class of anchors that are neither matched nor background.
    negative_mining_ratio: float = -1 | If positive, only so many anchors for each match are background, the worst predicted.
    negative_mining_thresh: float = 0.5 | In mining, background must overlap every object less than this.
    minimum_negative_samples: int in 0.. = 0 | In mining, the least number of background anchors to look for in an image.
    variances: &variances floats = (0.1, 0.1, 0.2, 0.2) | The units of the four offsets.
  accepts: floats
  compose: |
    count = checked_anchors(anchor)
    require(label.ndim == 3 and label.shape[1] > 0 and label.shape[2] >= 5, f"label has shape {label.shape}, but must be (batch, objects, 5 or more)")
    batch, objects = label.shape[0], label.shape[1]
    fits = cls_pred.ndim == 3 and cls_pred.shape[0] == batch and cls_pred.shape[1] > 0 and cls_pred.shape[2] == count
    require(fits, f"cls_pred has shape {cls_pred.shape}, but must be ({batch}, classes, {count})")
    anchors, rows = in_wide_dtype(anchor), slab(in_wide_dtype(label), 2, 0, 5)
    places = counting_along(objects, 1, 3, rows.dtype)
    present = _min(places if slab(rows, 2, 0, 1) == -1 else objects, shape=[batch, 1, 1])
    ratios = overlaps(anchors, slab(rows, 2, 1, 4) if places < present else 0)
    each = [batch, count, 1]
    paired = view(_greedy_matching(ratios, threshold=1e-6)[0], each)
    nearest = _extreme_index(ratios, axis=2)
    best = view(_gather(view(ratios, [batch * count, objects, 1]), view(nearest, [batch * count, 1, 1]), mode="clip"), each)
    matched = cast_to(paired >= 0, rows.dtype)
    if overlap_threshold > 0:
        matched = matched or best > overlap_threshold
    background = present > 0
    if negative_mining_ratio > 0:
        require(negative_mining_thresh > 0, f"negative_mining_thresh {negative_mining_thresh} must be positive")
        wanted = _maximum_scalar(floor(sum_to(matched, present.shape) * negative_mining_ratio), minimum_negative_samples)
        background = hardest_negatives(in_wide_dtype(cls_pred), best < negative_mining_thresh and not matched, wanted)
    chosen = _gather(rows, paired if paired >= 0 else nearest, mode="clip")
    offsets = box_offsets(anchors, slab(chosen, 2, 1, 4)) / variance_vector(variances, rows.dtype)
    classes = slab(chosen, 2, 0, 1) + 1 if matched else 0 if background else ignore_label
    targets, mask = offsets if matched else 0, expand(matched, offsets.shape)
    flat = [batch, count * 4]
    view(cast_to(targets, anchor.dtype), flat), view(cast_to(mask, anchor.dtype), flat), view(cast_to(classes, anchor.dtype), each[:2])
  grad: none
  checks: *constant
  examples:
    - anchor: [[[0, 0, 0.5, 0.5], [0.5, 0.5, 1, 1]]]
      label: [[[2, 0.125, 0, 0.625, 0.5], [-1, -1, -1, -1, -1]]]
      cls_pred: [[[0, 0], [0, 0]]]
      gives: [[[2.5, 0, 0, 0, 0, 0, 0, 0]], [[1, 1, 1, 1, 0, 0, 0, 0]], [[3, 0]]]
  cases:
    - anchor: &anchors
        values:
          - [[0, 0, 0.5, 0.5], [0.125, 0, 0.5, 0.625], [0.5, 0.5, 1, 1], [0.25, 0.25, 0.75, 0.875],
             [0, 0.5, 0.375, 1], [0.625, 0, 1, 0.25], [0.5, 0.375, 0.875, 1], [0, 0.125, 1, 1]]
      label: &objects
        values:
          - [[1, 0.0625, 0, 0.5, 0.5], [0, 0.75, 0.125, 0.875, 0.5], [-1, -1, -1, -1, -1]]
          - [[-1, -1, -1, -1, -1], [-1, -1, -1, -1, -1], [-1, -1, -1, -1, -1]]
          - [[0, 0.5, 0.4375, 1, 1], [-1, -1, -1, -1, -1], [1, 0, 0, 0.5, 0.5]]
      cls_pred: [3, 3, 8]
    - {anchor: *anchors, label: *objects, cls_pred: [3, 3, 8], negative_mining_ratio: 1, ignore_label: -2, variances: [1, 2, 3, 4]}
    - {anchor: *anchors, label: *objects, cls_pred: [3, 2, 8], overlap_threshold: 0, negative_mining_ratio: 1.5, negative_mining_thresh: 0.3}

- name: _contrib_MultiBoxDetection
  aliases: [_npx_multibox_detection]
  doc: |
    The detections of a single-shot detector, as (batch, anchors, 6): a class, its score and a box.
    cls_prob is (batch, classes, anchors), and loc_pred has four offsets for each anchor. Classes
    are numbered without the background. Detections come by falling score, and a row whose class
    is -1 was dropped.
  inputs: [cls_prob, loc_pred, anchor]
  params:
    clip: bool = True | Keep the corners between 0 and 1.
    threshold: float = 0.01 | The least score of a detection.
    background_id: int in -1.. = 0 | The class that is the background, or -1 if none is.
    nms_threshold: float = 0.5 | The intersection over union at which a better box suppresses another. Outside (0, 1] nothing is suppressed or sorted.
    force_suppress: bool = False | Let a box suppress those of other classes too.
    variances: *variances
    nms_topk: int = -1 | If positive, only so many of the best boxes enter the suppression, and the rest are dropped.
  accepts: floats
  compose: |
    count = checked_anchors(anchor)
    fits = cls_prob.ndim == 3 and cls_prob.shape[2] == count and loc_pred.shape == [cls_prob.shape[0], count * 4]
    require(fits, f"cls_prob {cls_prob.shape} must be (batch, classes, {count}), and loc_pred {loc_pred.shape} (batch, {count * 4})")
    batch, classes, scores = cls_prob.shape[0], cls_prob.shape[1], in_wide_dtype(cls_prob)
    require(background_id < classes and classes > (background_id >= 0), f"the {classes} classes must hold background_id {background_id} and one more")
    if background_id >= 0:
        later = slab(scores, 1, background_id + 1, classes - background_id - 1)
        scores = _join(slab(scores, 1, 0, background_id), later, axis=1) if background_id else later
    winner = _extreme_index(scores, axis=1)
    score = view(_gather(scores, winner, mode="clip"), [batch, count, 1])
    offsets = view(in_wide_dtype(loc_pred), [batch, count, 4]) * variance_vector(variances, score.dtype)
    boxes = offset_boxes(convert_boxes(in_wide_dtype(anchor), True), offsets, 0)
    valid = score >= threshold
    rows = _join(view(cast_to(winner, score.dtype), score.shape), score, _clip(boxes, 0, 1) if clip else boxes, axis=2)
    rows = rows if valid else -1
    listed = _gather(rows, _rank(valid, axis=1, count=count, descending=True), mode="clip")
    if not 0 < nms_threshold <= 1:
        return cast_to(listed, cls_prob.dtype)
    considered = min(nms_topk, count) if nms_topk > 0 else count
    rows = _gather(rows, _rank(score if valid else -inf, axis=1, count=considered, descending=True), mode="clip")
    kinds = slab(rows, 2, 0, 1)
    # An overlap that equals the threshold suppresses too.
    kept = _surviving_boxes(slab(rows, 2, 2, 4), kinds * 0 if force_suppress else kinds, kinds >= 0, overlap_thresh=nms_threshold - 1e-12)
    listed = _window_put(listed, rows, begin=[0, 0, 0], step=[1, 1, 1])
    kinds = _join(kinds if kept else -1, _fill(shape=[batch, count - considered, 1], value=-1, dtype=kinds.dtype), axis=1)
    cast_to(_window_put(listed, kinds, begin=[0, 0, 0], step=[1, 1, 1]), cls_prob.dtype)
  grad: none
  checks: *constant
  domain: {cls_prob: [0, 1]}
  examples:
    - cls_prob: [[[0.5, 0.25, 1], [0.5, 0.75, 0]]]
      loc_pred: [[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]]
      anchor: [[[0, 0, 0.5, 0.5], [0, 0, 0.5, 0.75], [0.5, 0.5, 1, 1]]]
      gives: [[[0, 0.75, 0, 0, 0.5, 0.75], [-1, 0.5, 0, 0, 0.5, 0.5], [-1, -1, -1, -1, -1, -1]]]
  cases:
    - {cls_prob: [2, 3, 8], loc_pred: [2, 32], anchor: *anchors, threshold: 0.5, nms_threshold: 0.2}
    - {cls_prob: [2, 4, 8], loc_pred: [2, 32], anchor: *anchors, clip: false, nms_threshold: 0.1, force_suppress: true, nms_topk: 5, variances: [0.2, 0.1, 0.3, 0.4]}
    - {cls_prob: [2, 3, 8], loc_pred: [2, 32], anchor: *anchors, threshold: 0.6, nms_threshold: 0}
    - {cls_prob: [2, 3, 8], loc_pred: [2, 32], anchor: *anchors, background_id: 1, checks: {parity: MXNet 1.9.1 ignores background_id.}}

- function: "proposal_anchors(size: shape, scales: floats, ratios: floats, stride: int, dtype: dtype) -> tensor"
  doc: The anchors of a feature map, as (1, count, 4). Both ends of a side are pixels of the box.
  body: |
    shapes = [zeros([1], dtype)][:0]
    for ratio in ratios:
        width = floor(sqrt(floor(stride * stride / ratio)) + 0.5)
        height = floor(width * ratio + 0.5)
        shapes += [centred_box(width * scale - 1, height * scale - 1, dtype) for scale in scales]
    middle = (stride - 1) / 2
    boxes_at(shapes, iota(size[1], dtype) * stride + middle, iota(size[0], dtype) * stride + middle)

- function: "by_anchor(maps: tensor, width: int) -> tensor"
  doc: Maps of shape (batch, anchors * width, rows, columns) as (batch, rows * columns * anchors, width).
  body: view(as_pixel_rows(maps), [maps.shape[0], prod(maps.shape[1:]) // width, width])

- &proposal
  name: _contrib_MultiProposal
  doc: |
    The regions that a proposal network finds: rpn_post_nms_top_n rows of (image, left, top, right,
    bottom) for each image, best first, and repeated in turn if fewer survive.

    A pixel has an anchor for each ratio and scale. cls_prob is (batch, 2 anchors, height, width),
    with the scores of objects in its second half, and bbox_pred has four offsets for each anchor.
    A row of im_info is an image's height, width and scale. A box that is too small, or whose pixel
    is outside the image, gets the score -1.
  inputs: [cls_prob, bbox_pred, im_info]
  outputs: [output, score]
  visible: 2 if output_score else 1
  params:
    rpn_pre_nms_top_n: int = 6000 | If positive, only so many of the best boxes enter the suppression.
    rpn_post_nms_top_n: int in 1.. = 300 | The number of regions for each image.
    threshold: float = 0.7 | A box is dropped if its intersection over union with a better one exceeds this.
    rpn_min_size: int = 16 | The least side of a box, before the image's scale.
    scales: floats = (4, 8, 16, 32) | The anchors' sides, in strides.
    ratios: floats in 0.. = (0.5, 1, 2) | The anchors' ratios of height to width.
    feature_stride: int in 1..2147483647 = 16 | The image's pixels for each of the feature map's.
    output_score: bool = False | Give the regions' scores too.
    iou_loss: bool = False | The offsets are added to the corners.
  accepts: floats
  deduce: &proposal_inputs
    bbox_pred: with_size(cls_prob.shape, 1, 2 * cls_prob.shape[1])
    im_info: "[cls_prob.shape[0], 3]"
  compose: |
    size, kinds, dtype = plane_of("cls_prob", cls_prob.shape), len(scales) * len(ratios), wide(cls_prob.dtype)
    batch, count = cls_prob.shape[0], prod(size) * kinds
    require(cls_prob.shape[1] == 2 * kinds and count > 0, f"cls_prob of shape {cls_prob.shape} must have pixels, and two channels for each of {kinds} anchors")
    anchors, offsets = proposal_anchors(size, scales, ratios, feature_stride, dtype), by_anchor(bbox_pred, 4)
    if iou_loss:
        boxes = anchors + offsets
    else:
        outer = convert_boxes(anchors + four_numbers(-0.5, -0.5, 0.5, 0.5, dtype), True)
        boxes = offset_boxes(outer, offsets, 0) + four_numbers(0.5, 0.5, -0.5, -0.5, dtype)
    height, width, scale = [view(slab(in_wide_dtype(im_info), 1, k, 1), [batch, 1, 1]) for k in range(3)]
    boxes = _maximum_scalar(broadcast_minimum(boxes, _join(width, height, width, height, axis=2) - 1), 0)
    least = scale * rpn_min_size
    left, top, right, bottom = box_sides(boxes, [batch, count, 1])
    small = right - left + 1 < least or bottom - top + 1 < least
    boxes += small * (least * four_numbers(-0.5, -0.5, 0.5, 0.5, dtype))
    outside = counting_along(size[0], 1, 3, dtype) >= trunc(height / feature_stride) or iota(size[1], dtype) >= trunc(width / feature_stride)
    scores = -1 if small or repeat_runs(outside, 1, kinds, small.shape) else by_anchor(slab(cls_prob, 1, kinds, kinds), 1)
    considered = min(rpn_pre_nms_top_n, count) if rpn_pre_nms_top_n > 0 else count
    order = _rank(scores, axis=1, count=considered, descending=True)
    rows = _gather(_join(boxes, scores, axis=2), order, mode="clip")
    kept = _surviving_boxes(
        slab(rows, 2, 0, 4) + four_numbers(0, 0, 1, 1, dtype), zeros(order.shape, dtype), ones(order.shape, dtype),
        overlap_thresh=threshold, limit=rpn_post_nms_top_n)
    turn = counting_along(rpn_post_nms_top_n, 1, 3, int64) % sum_to(cast_to(kept, int64), [batch, 1, 1])
    survivors = _rank(kept, axis=1, count=min(rpn_post_nms_top_n, considered), descending=True)
    rows = _gather(rows, _gather(survivors, turn, mode="clip"), mode="clip")
    regions = _join(expand(counting_along(batch, 0, 3, dtype), turn.shape), slab(rows, 2, 0, 4), axis=2)
    view(cast_to(regions, cls_prob.dtype), [turn.size, 5]), view(cast_to(slab(rows, 2, 4, 1), cls_prob.dtype), [turn.size, 1])
  grad: none
  checks: *constant
  domain: {cls_prob: [0, 1], bbox_pred: [-0.5, 0.5]}
  examples:
    - cls_prob: [[[[0.75, 0.5]], [[0.25, 0.5]]]]
      bbox_pred: [[[[0, 0]], [[0, 0]], [[0, 0]], [[0, 0]]]]
      im_info: [[16, 32, 1]]
      scales: [1]
      ratios: [1]
      rpn_post_nms_top_n: 2
      gives: [[0, 16, 0, 31, 15], [0, 0, 0, 15, 15]]
  cases:
    - &two_images
      cls_prob: [2, 8, 3, 4]
      bbox_pred: [2, 16, 3, 4]
      im_info: {values: [[24, 32, 1], [20, 27, 1.5]]}
      scales: [1, 2]
      ratios: [0.5, 2]
      feature_stride: 8
      rpn_min_size: 4
      rpn_pre_nms_top_n: 12
      rpn_post_nms_top_n: 10
      threshold: 0.3
      output_score: true
    - {<<: *two_images, iou_loss: true, rpn_post_nms_top_n: 3, output_score: false}
    - {<<: *two_images, rpn_pre_nms_top_n: 4}

- <<: *proposal
  name: _contrib_Proposal
  doc: The same as MultiProposal. Earlier graphs use this name for a batch of one image.
  cases:
    - &one_image {<<: *two_images, cls_prob: [1, 8, 3, 4], bbox_pred: [1, 16, 3, 4], im_info: {values: [[20, 27, 1.5]]}}
    - {<<: *one_image, iou_loss: true, rpn_pre_nms_top_n: 4}
