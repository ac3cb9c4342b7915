<?xml version="1.0"?>
{# A `Model` as URDF. `text` writes numbers with every digit, and `rpy` turns a rotation into angles. #}
{% macro shape(part) %}
      {% if part.size_m is defined %}
      <origin xyz="{{ text(part.centre_m) }}" rpy="0 0 0" />
      <geometry><box size="{{ text(part.size_m) }}" /></geometry>
      {% else %}
      {# URDF's cylinders lie along z, and the model's along x. #}
      <origin xyz="{{ text(part.centre_m) }}" rpy="0 1.5707963267948966 0" />
      <geometry><cylinder radius="{{ text(part.radius_m) }}"
          length="{{ text(part.length_m) }}" /></geometry>
      {% endif %}
{% endmacro %}
<robot name="{{ model.name }}">
  <!-- {{ model.remark }} -->
  {# Without this, MuJoCo drops the visuals, and merges the root into the world, mass and all. #}
  <mujoco><compiler fusestatic="false" discardvisual="false" /></mujoco>
  {% for colour, rgba in materials.items() %}
  <material name="paint_{{ colour[1:] }}"><color rgba="{{ text(rgba) }}" /></material>
  {% endfor %}
  {% if floating %}
  <link name="world" />
  <joint name="floating_base" type="floating">
    <parent link="world" />
    <child link="{{ model.links[0].name }}" />
  </joint>
  {% endif %}
  {% for link in model.links %}
  <link name="{{ link.name }}">
    {% if link.solid %}
    <inertial>
      <origin xyz="{{ text(link.solid.centre_m) }}" rpy="0 0 0" />
      <mass value="{{ text(link.solid.mass_kg) }}" />
      {% set xx, xy, xz, _, yy, yz, _, _, zz = text(link.solid.central_kg_m2).split() %}
      <inertia ixx="{{ xx }}" ixy="{{ xy }}" ixz="{{ xz }}" iyy="{{ yy }}" iyz="{{ yz }}"
          izz="{{ zz }}" />
    </inertial>
    {% endif %}
    {% for part in link.visuals %}
    <visual>
{{ shape(part) }}      <material name="paint_{{ link.colour[1:] }}" />
    </visual>
    {% endfor %}
    {% for part in link.collisions %}
    <collision>
{{ shape(part) }}    </collision>
    {% endfor %}
  </link>
  {% for joint in [link.mount] if joint %}
  <joint name="{{ joint.name }}"
      type="{{ 'revolute' if joint.limit else 'continuous' if joint.axis else 'fixed' }}">
    <parent link="{{ joint.parent }}" />
    <child link="{{ link.name }}" />
    <origin xyz="{{ text(joint.offset_m) }}" rpy="{{ text(rpy(joint.rotation)) }}" />
    {% if joint.axis %}
    <axis xyz="{{ text(joint.axis) }}" />
    {% endif %}
    {% for limit in [joint.limit] if limit %}
    <limit lower="{{ text(-limit.stop_rad) }}" upper="{{ text(limit.stop_rad) }}"
        effort="{{ text(limit.effort_nm) }}" velocity="{{ text(limit.speed_rad_s) }}" />
    {% endfor %}
    {% if joint.damping_nm_s_per_rad %}
    <dynamics damping="{{ text(joint.damping_nm_s_per_rad) }}" />
    {% endif %}
  </joint>
  {% endfor %}
  {% endfor %}
</robot>

