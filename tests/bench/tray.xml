<!-- One of everything that a recording holds: each shape, two hulls, each filter, margins, a repeated
     explicit pair, a mocap body and a geom that never collides. It has no ground. -->
<mujoco>
  <option timestep="0.01"/>
  <asset>
    <mesh name="wedge" vertex="0 0 0  .2 0 0  0 .15 0  .2 .15 0  0 0 .1  0 .15 .1"/>
    <mesh name="spike" vertex="0 0 0  .15 0 0  0 .15 0  .04 .04 .12"/>
  </asset>
  <worldbody>
    <geom name="tray" type="box" size=".5 .5 .02" pos="0 0 .02"/>
    <geom name="post" type="cylinder" size=".04 .1" pos=".2 0 .14" contype="0" conaffinity="0"/>
    <geom name="ghost" type="box" size=".5 .5 .1" pos="0 0 .1" contype="0" conaffinity="0"/>
    <geom name="haze" type="box" size=".5 .5 .1" pos="0 0 .1" contype="2" conaffinity="2"/>
    <body name="base" mocap="true" pos="0 0 .12">
      <geom size=".05"/>
      <body name="arm">
        <joint name="shoulder" axis="0 0 1" damping=".05"/>
        <geom name="arm" type="capsule" size=".03" fromto="0 0 0 .22 .06 0"/>
        <body name="hand" pos=".22 .06 0">
          <joint name="wrist" axis="0 1 0" damping=".05"/>
          <geom type="ellipsoid" size=".06 .04 .1"/>
        </body>
      </body>
    </body>
    <body pos="-.3 -.2 .1"><freejoint/><geom type="mesh" mesh="wedge"/></body>
    <body pos="-.3 .2 .1"><freejoint/><geom type="mesh" mesh="spike" margin=".002"/></body>
    <body pos=".1 -.3 .1"><freejoint/><geom type="cylinder" size=".05 .04"/></body>
    <body name="brick" pos=".7 0 .1"><freejoint/><geom type="box" size=".05 .04 .03"/></body>
    <body name="ball" pos=".72 0 .1"><freejoint/><geom size=".05"/></body>
  </worldbody>
  <contact>
    <exclude body1="brick" body2="ball"/>
    <pair geom1="post" geom2="arm" margin=".02"/>
    <pair geom1="arm" geom2="post" margin=".02"/>
  </contact>
  <actuator>
    <motor joint="shoulder" ctrlrange="-1 .5"/>
    <motor joint="wrist" ctrlrange="-.2 .2"/>
  </actuator>
</mujoco>
