---
# A `when` on the include would show a skipped task on every run that has nothing to do.
- name: Keep the inventory unchanged
  ansible.builtin.meta: noop
