version: 1
description: torchvision's ResNet-18, with seeded weights.

tensors:
  image: {shape: [1, 3, 224, 224], init: normal}
blocks:
  branch:
    - {name: $name.conv1, op: conv, filters: $width, kernel_shape: 3, stride: $stride, padding: 1}
    - {name: $name.bn1, op: batch_norm}
    - {name: $name.relu1, op: relu}
    - {name: $name.conv2, op: conv, filters: $width, kernel_shape: 3, padding: 1}
    - {name: $name.bn2, op: batch_norm, gain: 0.35}  # so that the sums stay in range
  halving:
    - {name: $name, block: branch, width: $width, stride: 2}
    - {name: $name.downsample.0, op: conv, inputs: [$input], filters: $width, kernel_shape: 1, stride: 2}
    - {name: $name.downsample.1, op: batch_norm}
    - {name: $name.add, op: add, inputs: [$name.bn2, $name.downsample.1]}
    - {name: $name.relu, op: relu}
  plain:
    - {name: $name, block: branch, width: $width, stride: 1}
    - {name: $name.add, op: add, inputs: [$name.bn2, $input]}
    - {name: $name.relu, op: relu}
ops:
  - {name: conv1, op: conv, filters: 64, kernel_shape: 7, stride: 2, padding: 3, gain: 0.7}
  - {name: bn1, op: batch_norm}
  - {name: relu, op: relu}
  - {name: maxpool, op: max_pool, kernel_shape: 3, stride: 2, padding: 1}
  - {name: [layer1.0, layer1.1], block: plain, width: 64}
  - {name: layer2.0, block: halving, width: 128}
  - {name: layer2.1, block: plain, width: 128}
  - {name: layer3.0, block: halving, width: 256}
  - {name: layer3.1, block: plain, width: 256}
  - {name: layer4.0, block: halving, width: 512}
  - {name: layer4.1, block: plain, width: 512}
  - {name: avgpool, op: global_average_pool}
  - {name: flatten, op: flatten}
  - {name: fc, op: dense, features: 1000, bias: true}
