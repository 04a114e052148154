#include "graph/placement.h"

static mx_device *device_of_input(const mx_graph *graph, mx_device *devices, int node, int input) {
  const mx_node *source = graph->nodes.items[node].node->inputs[input].node;
  return source ? &devices[mx_graph_index(graph, source)] : NULL;
}

static void fill_if_unset(mx_device *device, const mx_device *with) {
  if (device && with && device->type == MX_DEVICE_UNSET)
    *device = *with;
}

int mx_placement_resolve(const mx_placement *placement, const mx_graph *graph, mx_device *devices) {
  MX_TRY(mx_device_check(placement->device));
  for (int i = 0; i < graph->nodes.count; i++) {
    const mx_node *node = graph->nodes.items[i].node;
    const char *group = mx_attributes_get(&node->attributes, "ctx_group");
    const char *named = group ? mx_attributes_get(&placement->groups, group) : NULL;
    devices[i] = (mx_device){MX_DEVICE_UNSET};
    if (named && (mx_device_parse(named, &devices[i]) || mx_device_check(devices[i])))
      return mx_fail_within("the group %s", group);
    for (int k = 0; k < node->input_count; k++)
      fill_if_unset(&devices[i], device_of_input(graph, devices, i, k));
  }
  for (int i = graph->nodes.count - 1; i >= 0; i--) {
    for (int k = 0; k < graph->nodes.items[i].node->input_count; k++)
      fill_if_unset(device_of_input(graph, devices, i, k), &devices[i]);
    fill_if_unset(&devices[i], &placement->device);
  }
  return 0;
}
