#include "tool/recipe.h"

#include <string.h>

#include "base/alloc.h"

// Ends the item that starts at `text`, and gives the next one or NULL.
static char *cut_item(char *text) {
  for (int depth = 0; *text; text++) {
    depth += (*text == '(' || *text == '[') - (*text == ')' || *text == ']');
    if (*text == ',' && depth == 0) {
      *text = 0;
      return text + 1 + strspn(text + 1, " ");
    }
  }
  return NULL;
}

int mx_recipe_add(mx_recipe *recipe, const char *key, const char *value) {
  if (recipe->count == MX_RECIPE_ITEMS)
    return mx_fail("there are over %d parameters", MX_RECIPE_ITEMS);
  recipe->keys[recipe->count] = key;
  recipe->values[recipe->count++] = value;
  return 0;
}

int mx_recipe_parse(mx_recipe *recipe, const char *text) {
  free(recipe->name);
  *recipe = (mx_recipe){.name = mx_strdup(text)};
  MX_TRY(!recipe->name);
  for (char *item = cut_item(recipe->name), *next; item; item = next) {
    next = cut_item(item);
    char *equals = strchr(item, '=');
    if (!equals)
      return mx_fail("'%s' is not KEY=VALUE", item);
    *equals = 0;
    MX_TRY(mx_recipe_add(recipe, item, equals + 1));
  }
  return 0;
}
