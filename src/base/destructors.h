// The destructors of the objects that serve as handles of the C API, which knows a handle's kind by
// them. Only mx_release calls one.
#pragma once

void mx_array_destroy(void *self);
void mx_symbol_destroy(void *self);
void mx_executor_destroy(void *self);
void mx_cached_op_destroy(void *self);
void mx_kvstore_destroy(void *self);
void mx_data_iter_destroy(void *self);
void mx_record_writer_destroy(void *self);
void mx_record_reader_destroy(void *self);
void mx_user_module_destroy(void *self);
void mx_user_kernel_destroy(void *self);

void mx_c_atomic_symbol_destroy(void *self);
void mx_c_predictor_destroy(void *self);
void mx_c_array_list_destroy(void *self);
void mx_c_profile_item_destroy(void *self);
