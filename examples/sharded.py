"""Shares environments among processes. Each solves its own, and nothing else changes.

torchrun --standalone --nproc-per-node=2 examples/sharded.py
"""

import os

import torch
import torch.distributed as distributed

import abut

ENVIRONMENTS = 4096

on_gpu = torch.cuda.is_available()
device = torch.device("cuda", int(os.environ["LOCAL_RANK"])) if on_gpu else torch.device("cpu")
distributed.init_process_group("nccl" if on_gpu else "gloo")
rank = distributed.get_rank()
processes = distributed.get_world_size()

# Every process draws the same poses and keeps its share. The radius is common to all.
generator = torch.Generator().manual_seed(0)
poses = torch.randn(ENVIRONMENTS, 7, generator=generator, dtype=torch.float64)
pos, quat = poses.tensor_split(processes)[rank].to(device).split([3, 4], dim=-1)
radius = torch.tensor(0.3, dtype=torch.float64, device=device, requires_grad=True)

box = abut.SmoothBox((1, 0.5, 0.2), beta=20)
cylinder = abut.SuperCylinder(radius, 0.5, n=4)
c = abut.contact(box, None, cylinder, (pos, quat))
loss = torch.relu(1 - c.alpha).square().sum() / ENVIRONMENTS
loss.backward()

totals = torch.stack([(c.alpha < 1).sum(), loss.detach(), radius.grad])
distributed.all_reduce(totals)
if rank == 0:
    touching, mean_loss, slope = totals.tolist()
    print(
        f"{touching:.0f} of {ENVIRONMENTS} environments overlap; loss {mean_loss:.12f}, by radius "
        f"{slope:.12f}"
    )
distributed.destroy_process_group()
