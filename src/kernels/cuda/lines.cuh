// Sharing lines among the threads of a grid from mx_cuda_line_grid.
#pragma once

#include "kernels/cuda/line_job.h"
#include "kernels/cuda/together.cuh"

// The threads of one line. A team past the last line is not `real`: it touches no element, but
// still makes every call of `combine`, which the whole block makes together.
struct line_team {
  int64_t line;
  int size, member;
  bool strided, real;

  bool leads() const {
    return real && member == 0;
  }
  int64_t start_in(const mx_lines &lines) const {
    return strided ? mx_lines_start(&lines, line) : line * lines.length;
  }
  template <class T, class Combine> T combine(T value, Combine how) const {
    return strided ? across_y(value, how) : across_x(value, how);
  }
};

template <class Body> __forceinline__ void for_each_line(const mx_lines &lines, Body body) {
  bool strided = lines.inner > 1;
  int side = strided ? blockDim.x : blockDim.y, place = strided ? threadIdx.x : threadIdx.y;
  int size = strided ? blockDim.y : blockDim.x, member = strided ? threadIdx.y : threadIdx.x;
  int64_t count = mx_lines_count(&lines);
  for (int64_t first = (int64_t)blockIdx.x * side; first < count;
       first += (int64_t)gridDim.x * side)
    body(line_team{MX_MIN(first + place, count - 1), size, member, strided, first + place < count});
}

// One thread's elements of a line, WIDTH at a time. The first of them are read once and held in
// registers; the rest of a long line is read again on each visit. A visitor gets an element's
// position, and its widened value in each input.
template <class T, int WIDTH, int INPUTS> struct line_share {
  static constexpr int HELD = MX_HELD(sizeof(wide<T>), WIDTH > 1) / WIDTH;
  using pack = lanes<T, WIDTH>;
  struct packs {
    pack of[INPUTS];
  };

  const mx_line_arrays &arrays;
  int64_t start, end;
  int first, step;
  packs held[HELD];

  __forceinline__ line_share(const mx_line_arrays &arrays, const line_team &team)
      : arrays(arrays), start(team.start_in(arrays.lines)),
        end(team.real ? arrays.lines.length : 0), first(team.member * WIDTH),
        step(team.size * WIDTH) {
#pragma unroll
    for (int k = 0; k < HELD; k++)
      held[k] = first + k * step < end ? load(first + k * step) : packs{};
  }

  template <class Visit> __forceinline__ void each(Visit visit) const {
    each_pack([&](int64_t position, const packs &values) {
#pragma unroll
      for (int i = 0; i < WIDTH; i++)
        visit_lane(visit, position, values, i);
    });
  }

  // Stores what the visitor gives. The output may be one of the inputs.
  template <class Visit> __forceinline__ void write(Visit visit) const {
    each_pack([&](int64_t position, const packs &values) {
      pack results;
#pragma unroll
      for (int i = 0; i < WIDTH; i++)
        results.items[i] = convert<T>(visit_lane(visit, position, values, i));
      *(pack *)((T *)arrays.output + offset(position)) = results;
    });
  }

private:
  __forceinline__ int64_t offset(int64_t position) const {
    return start + (WIDTH > 1 ? position : position * arrays.lines.inner);
  }

  __forceinline__ packs load(int64_t position) const {
    packs values;
#pragma unroll
    for (int input = 0; input < INPUTS; input++)
      values.of[input] = *(const pack *)((const T *)arrays.inputs[input] + offset(position));
    return values;
  }

  template <class Visit> __forceinline__ void each_pack(Visit visit) const {
#pragma unroll
    for (int k = 0; k < HELD; k++)
      if (first + k * step < end)
        visit(first + k * step, held[k]);
    for (int64_t position = first + HELD * step; position < end; position += step)
      visit(position, load(position));
  }

  template <class Visit>
  static __forceinline__ auto visit_lane(Visit visit, int64_t position, const packs &values,
                                         int i) {
    if constexpr (INPUTS == 1)
      return visit(position + i, widen(values.of[0].items[i]));
    else
      return visit(position + i, widen(values.of[0].items[i]), widen(values.of[1].items[i]));
  }
};
