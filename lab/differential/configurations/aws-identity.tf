locals {
  may_read = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "arn:aws:s3:::v${var.revision}/*" }]
  })
}

resource "aws_iam_role" "worker" {
  name = "worker"
  tags = { revision = var.revision }
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_role_policy" "logs" {
  name   = "logs"
  role   = aws_iam_role.worker.name
  policy = local.may_read
}

resource "aws_iam_policy" "reader" {
  name   = "reader"
  policy = local.may_read
}

resource "aws_iam_role_policy_attachment" "reader" {
  role       = aws_iam_role.worker.name
  policy_arn = aws_iam_policy.reader.arn
}

resource "aws_iam_instance_profile" "worker" {
  name = "worker"
  role = aws_iam_role.worker.name
}

resource "aws_iam_user" "robot" {
  name = "robot"
  tags = { revision = var.revision }
}

resource "aws_iam_access_key" "robot" {
  user   = aws_iam_user.robot.name
  status = var.revision == 1 ? "Active" : "Inactive"
}

resource "aws_iam_group" "auditors" {
  name = "auditors"
}
