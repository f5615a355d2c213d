version: 1
description: torchvision's ResNet-50, with seeded weights.

tensors:
  image: {shape: [1, 3, 224, 224], init: normal}
blocks:
  branch:
    - {name: $name.conv1, op: conv, filters: $width, kernel_shape: 1}
    - {name: $name.bn1, op: batch_norm}
    - {name: $name.relu1, op: relu}
    - {name: $name.conv2, op: conv, filters: $width, kernel_shape: 3, stride: $stride, padding: 1}
    - {name: $name.bn2, op: batch_norm}
    - {name: $name.relu2, op: relu}
    - {name: $name.conv3, op: conv, filters: $out, kernel_shape: 1}
    - {name: $name.bn3, op: batch_norm, gain: 0.25}  # so that sixteen sums stay in range
  first:
    - {name: $name, block: branch, width: $width, out: $out, stride: $stride}
    - {name: $name.downsample.0, op: conv, inputs: [$input], filters: $out, kernel_shape: 1, stride: $stride}
    - {name: $name.downsample.1, op: batch_norm}
    - {name: $name.add, op: add, inputs: [$name.bn3, $name.downsample.1]}
    - {name: $name.relu, op: relu}
  next:
    - {name: $name, block: branch, width: $width, out: $out, stride: 1}
    - {name: $name.add, op: add, inputs: [$name.bn3, $input]}
    - {name: $name.relu, op: relu}
ops:
  - {name: conv1, op: conv, filters: 64, kernel_shape: 7, stride: 2, padding: 3, gain: 0.7}
  - {name: bn1, op: batch_norm}
  - {name: relu, op: relu}
  - {name: maxpool, op: max_pool, kernel_shape: 3, stride: 2, padding: 1}
  - {name: layer1.0, block: first, width: 64, out: 256, stride: 1}
  - {name: [layer1.1, layer1.2], block: next, width: 64, out: 256}
  - {name: layer2.0, block: first, width: 128, out: 512, stride: 2}
  - {name: [layer2.1, layer2.2, layer2.3], block: next, width: 128, out: 512}
  - {name: layer3.0, block: first, width: 256, out: 1024, stride: 2}
  - {name: [layer3.1, layer3.2, layer3.3, layer3.4, layer3.5], block: next, width: 256, out: 1024}
  - {name: layer4.0, block: first, width: 512, out: 2048, stride: 2}
  - {name: [layer4.1, layer4.2], block: next, width: 512, out: 2048}
  - {name: avgpool, op: global_average_pool}
  - {name: flatten, op: flatten}
  - {name: fc, op: dense, features: 1000, bias: true}
