#include "program.h"

#include "errors.h"

#include <algorithm>
#include <set>

namespace ge {
namespace detail {
namespace {

struct Signature {
    const char *type;
    Kind kind;
    size_t outputs;
};

const Signature signatures[] = {{"Data", Kind::data, 1},
                                {"Pdist", Kind::pdist, 1},
                                {"Median", Kind::median, 1},
                                {"MedianDim", Kind::median_dim, 2}};

// Programs built with midspan 0.1 pass -1 for DT_UNDEFINED.
bool is_defined(DataType type) {
    return type != DT_UNDEFINED && type != -1;
}

std::string label(const Node &node) {
    return "node '" + node.name + "' (" + node.type + ")";
}

Kind kind_of(const Node &node) {
    for (const Signature &signature : signatures) {
        if (node.type != signature.type)
            continue;
        if (node.inputs.size() != 1 || node.outputs.size() != signature.outputs)
            refuse(label(node) + " must be registered with 1 input and " +
                   std::to_string(signature.outputs) + " output(s)");
        return signature.kind;
    }
    refuse(label(node) + " is an unknown operator; there are Data, Pdist, Median and MedianDim");
}

int64_t whole_attribute(const Node &node, const std::string &name, int64_t otherwise) {
    const auto found = node.attributes.find(name);
    if (found == node.attributes.end())
        return otherwise;
    if (!found->second.is_whole)
        refuse(label(node) + ": attribute '" + name + "' must not be a Float");
    return found->second.whole;
}

// Checks the node's one input, and returns what feeds it.
const Node &source_of(const Node &node) {
    const Input &input = node.inputs[0];
    if (!input.source)
        refuse(label(node) + ": input '" + input.name + "' is not connected");
    if (input.output >= input.source->outputs.size())
        refuse(
            label(node) + ": " + label(*input.source) + " has no output " +
            (input.unknown_output.empty() ? std::to_string(input.output) : input.unknown_output));
    return *input.source;
}

// The Data nodes, in the order of RunGraph's tensors.
std::vector<const Node *> ordered_inputs(const std::vector<Operator> &inputs) {
    // Programs often give every Data node the index 0.
    const bool indexed = std::any_of(inputs.begin(), inputs.end(), [](const Operator &op) {
        return whole_attribute(Access::node(op), "index", 0) != 0;
    });
    std::vector<const Node *> ordered(inputs.size());
    for (size_t i = 0; i < inputs.size(); i++) {
        const Node &node = Access::node(inputs[i]);
        if (kind_of(node) != Kind::data)
            refuse(label(node) + " is in SetInputs, which takes only Data nodes");
        if (node.inputs[0].source)
            refuse(label(node) + " is fed by RunGraph, and cannot be fed by a node too");
        const int64_t index = whole_attribute(node, "index", 0);
        const size_t place = indexed ? static_cast<size_t>(index) : i;
        if (place >= ordered.size() || ordered[place])
            refuse(label(node) + ": index " + std::to_string(index) +
                   " is repeated or outside 0 to " + std::to_string(ordered.size() - 1));
        ordered[place] = &node;
    }
    return ordered;
}

class Compiler {
  public:
    Program run(const Outline &outline) {
        program_.name = "graph '" + outline.name + "'";
        program_.input_count = outline.inputs.size();
        for (const Node *node : ordered_inputs(outline.inputs))
            append(*node);
        for (const auto &output : outline.outputs)
            add_outputs(Access::node(output.first), output.second);
        if (program_.outputs.empty())
            refuse(program_.name + " has no outputs; call SetOutputs");

        // Nodes that no output needs are checked, then dropped.
        const size_t step_count = program_.steps.size(), value_count = program_.value_count;
        for (const Operator &op : outline.added)
            if (kind_of(Access::node(op)) != Kind::data)
                reach(Access::node(op));
        if (program_.steps.size() > step_count)
            set_warning(program_.steps.back().label + " leads to no output and is not run");
        program_.steps.resize(step_count);
        program_.value_count = value_count;
        return program_;
    }

  private:
    void add_outputs(const Node &node, const std::vector<size_t> &positions) {
        reach(node);
        for (size_t i = 0; positions.empty() && i < node.outputs.size(); i++)
            program_.outputs.push_back(first_value_.at(&node) + i);
        for (size_t position : positions) {
            if (position >= node.outputs.size())
                refuse(label(node) + " has no output " + std::to_string(position));
            program_.outputs.push_back(first_value_.at(&node) + position);
        }
    }

    // Every operator has one input, so a node's ancestors form a chain.
    void reach(const Node &last) {
        std::vector<const Node *> chain;
        std::set<const Node *> seen;
        for (const Node *node = &last; !first_value_.count(node); node = &source_of(*node)) {
            if (kind_of(*node) == Kind::data)
                refuse(label(*node) + " is missing from SetInputs");
            if (!seen.insert(node).second)
                refuse(label(*node) + " is on a cycle");
            chain.push_back(node);
        }
        for (; !chain.empty(); chain.pop_back())
            append(*chain.back());
    }

    void append(const Node &node) {
        Step step{};
        step.kind = kind_of(node);
        step.label = label(node);
        step.output = program_.value_count;
        if (!first_value_.emplace(&node, step.output).second)
            refuse(step.label + " is in SetInputs twice");
        const Input &input = node.inputs[0];
        if (step.kind != Kind::data) {
            step.types = input.types;
            step.input = first_value_.at(input.source) + input.output;
        } else if (is_defined(node.declared_type)) {
            step.types.push_back(node.declared_type);
        }
        step.p = node.attributes.count("p") ? node.attributes.at("p").real : 2;
        step.dim = whole_attribute(node, "dim", -1);
        step.keepdim = whole_attribute(node, "keepdim", 0) != 0;
        program_.value_count += node.outputs.size();
        program_.steps.push_back(step);
    }

    Program program_;
    std::map<const Node *, size_t> first_value_;
};

} // namespace

Program compile(const Outline &outline) {
    return Compiler().run(outline);
}

} // namespace detail
} // namespace ge
