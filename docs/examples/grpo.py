"""Fine-tune a language model on Golf with TRL's GRPO, and score it before and after.

python grpo.py HuggingFaceTB/SmolLM2-135M-Instruct --steps 200
"""

import argparse

import torch
from datasets import Dataset
from transformers import (
    AutoModelForCausalLM,
    AutoTokenizer,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from trl import GRPOConfig, GRPOTrainer

import golf_agents


def is_cut_off(tokens: list[int], tokenizer: PreTrainedTokenizerBase) -> bool:
    """A reply that was cut off may be in mid-thought, so no move is read from it."""
    return tokens[-1] not in (tokenizer.eos_token_id, tokenizer.pad_token_id)


def as_agent(
    model: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, tokens: int
) -> golf_agents.Agent:
    def ask(prompts: list[str]) -> list[str | None]:
        chats = [[{"role": "user", "content": prompt}] for prompt in prompts]
        batch = tokenizer.apply_chat_template(
            chats, add_generation_prompt=True, padding=True, return_dict=True, return_tensors="pt"
        ).to(model.device)
        output = model.eval().generate(
            **batch, max_new_tokens=tokens, do_sample=False, use_cache=True
        )
        prompt_length = batch["input_ids"].shape[1]
        replies = output[:, prompt_length:].tolist()
        texts = tokenizer.batch_decode(replies, skip_special_tokens=True)
        return [
            None if is_cut_off(reply, tokenizer) else text
            for reply, text in zip(replies, texts, strict=True)
        ]

    return golf_agents.TextAgent(ask, batch_size=16)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a chat model's name on the Hugging Face Hub, or its folder")
    parser.add_argument("--size", default="small")
    parser.add_argument("--steps", type=int, default=200)
    parser.add_argument("--generations", type=int, default=8, help="replies to a step's position")
    parser.add_argument("--tokens", type=int, default=256, help="the most in a reply")
    parser.add_argument("--learning-rate", type=float, default=1e-5)
    parser.add_argument("--positions", type=int, default=500, help="of the test set, to score on")
    parser.add_argument("--out", default="runs/grpo")
    asked = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(asked.model, padding_side="left")
    model = AutoModelForCausalLM.from_pretrained(asked.model, dtype=torch.float32)
    fresh = golf_agents.positions(asked.size, count=asked.steps, seed=1)  # none is in the test set
    config = GRPOConfig(
        asked.out,
        max_steps=asked.steps,
        per_device_train_batch_size=asked.generations,
        num_generations=asked.generations,
        max_completion_length=asked.tokens,
        learning_rate=asked.learning_rate,
        scale_rewards="none",  # The default would make a small mistake cost as much as a blunder.
        use_cpu=not torch.accelerator.is_available(),
        # Most CPUs and older GPUs only emulate bfloat16, which is slow.
        bf16=torch.cuda.is_available() and torch.cuda.is_bf16_supported(including_emulation=False),
        logging_steps=1,
        save_total_limit=1,
        report_to="none",
    )

    def text_reward(completion_ids: list[list[int]], **columns: object) -> list[float]:
        cut_off = [is_cut_off(tokens, tokenizer) for tokens in completion_ids]
        return golf_agents.text_reward(cut_off=cut_off, **columns)

    trainer = GRPOTrainer(
        model,
        reward_funcs=text_reward,
        args=config,
        train_dataset=Dataset.from_list(fresh.to_records(chat=True)),
        processing_class=tokenizer,
    )

    suite = golf_agents.positions(asked.size)[: asked.positions]
    agent = as_agent(trainer.model, tokenizer, asked.tokens)
    scores = {"greedy": suite.score("greedy"), "before": suite.score(agent)}
    trainer.train()
    trainer.save_model()
    scores["after"] = suite.score(agent)
    for label, score in scores.items():
        print(f"{label}: {score}, {score.unreadable:.1%} unreadable, {score.illegal:.1%} illegal")
    print(scores["after"].versus(scores["greedy"]))


if __name__ == "__main__":
    main()
